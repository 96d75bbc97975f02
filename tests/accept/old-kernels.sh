#!/bin/bash
# The whole guest suite on Linux 5.10, of which `make test-guest` runs only a part, and the
# replacements that 5.15 needs on 6.1.
set -e
build=${BUILD#"$PWD"/}
make -s test-guest BUILD="$build" GUEST_KERNEL=5.10
make -s test-guest BUILD="$build" GUEST_KERNEL=6.1 GUEST_TEST=tests/guest/as_linux_5_15.sh
