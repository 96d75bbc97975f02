#!/bin/bash
# The end-to-end tests pass five times in a row beside a load that keeps every core busy.
# RUNS sets the count, and FILTER picks tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
BUILD=$(realpath -m --relative-base=. "${BUILD:-build}")
RUNS=${RUNS:-5}
# The tests take their short forms here, even under `make accept`.
unset ACCEPT

if ((EUID != 0)); then
	echo "skipped: it needs root"
	exit 77
fi

# The load ends with this script, even if that is killed.
spin() {
	while kill -0 $$ 2>/dev/null; do :; done
}

# Builds what the suites need before the load starts.
make -s -j"$(nproc)" BUILD="$BUILD" all examples manual "$BUILD"/{commands,e2e}-tests

log=$(mktemp)
trap 'jobs -p | xargs -r kill; rm "$log"' EXIT
for ((core = 0; core < $(nproc); core++)); do spin & done

for ((run = 1; run <= RUNS; run++)); do
	start=$SECONDS
	if ! make -s -j1 -k BUILD="$BUILD" test-commands test-e2e 2>&1 | tee "$log"; then
		echo "FAILED: run $run of $RUNS"
		exit 1
	fi
	grep -q 'Passing: [1-9]' "$log" || { echo "FAILED: no test ran" && exit 1; }
	echo "Run $run of $RUNS passed in $((SECONDS - start)) s"
done
