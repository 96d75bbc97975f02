#!/bin/bash
# The whole guest suite on Linux 5.10, of which `make test-guest` runs only a part.
exec make -s test-guest GUEST_KERNEL=5.10 BUILD="${BUILD#"$PWD"/}"
