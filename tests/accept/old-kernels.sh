#!/bin/bash
# Runs what `make test-guest` leaves out: most tests on Linux 5.10, one test on 6.1, and on 6.1 also
# the replacements that 5.15 needs.
set -e
folder=${BUILD#"$PWD"/}
make -s test-guest BUILD="$folder" GUEST_KERNEL=5.10
make -s test-guest BUILD="$folder" GUEST_KERNEL=6.1 \
	GUEST_TEST='tests/guest/drops_test.sh tests/guest/as_linux_5_15.sh'
