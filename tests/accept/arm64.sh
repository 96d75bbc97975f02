#!/bin/bash
# Runs the guest suite on arm64.
exec make -s test-guest-arm64 BUILD="${BUILD#"$PWD"/}"
