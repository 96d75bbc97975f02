#!/bin/bash
# What a CPU sample of a Python thread 100 calls deep costs it.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

HZ=10000
ROW='Python sample, 100 recursive frames: Smolder'

smolder_start() { profiler_start Recording smolder -F $HZ -f "$SCRATCH/out.folded" "$WORKLOAD"; }
smolder_stop() {
	profiler_stop
	grep -q 'shop.py:pace' "$SCRATCH/out.folded"
	expect_samples "$SCRATCH/out.folded"
}

if ! command -v python3 >/dev/null; then
	report_skipped "$ROW" 'install python3'
	exit
fi
workload_start python3 -S "$ROOT/examples/python/shop.py" pace 100
take_turns smolder
report "$ROW" "$(calculate "$(lost_share smolder) * 1e6 / $HZ")" us
workload_stop
