#!/bin/bash
# How soon sampling starts on a running JVM, and the memory that recording it takes.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

start_seconds() {
	local start=$EPOCHREALTIME
	smolder -e "$1" -d 100ms -f "$SCRATCH/out.folded" "$WORKLOAD" 2>&1 | {
		if grep -q -m1 ^Recording; then calculate "$EPOCHREALTIME - $start"; else echo nan; fi
		cat >/dev/null
	}
}

workload_start java -cp "$EXAMPLES/java" Burn 600
for event in cpu offcpu; do
	seconds=$(for ((round = 0; round < ROUNDS; round++)); do start_seconds $event; done | median)
	report "Start of sampling on a running JVM, $event" "$seconds" s '<=' 0.5
done
for event in cpu offcpu; do
	profiler_start Recording smolder -e $event -f "$SCRATCH/out.folded" "$WORKLOAD"
	sleep 5
	report "RSS plus BPF maps for one JVM, $event" "$(memory_mb "$PROFILER")" MB '<=' 50
	profiler_stop
done
workload_stop
