#!/bin/bash
# What `-e wall` costs a JVM with 2,000 idle threads, beside async-profiler's, both at their
# default intervals. Start and finish are part of the cost.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

DURATION=30

idle_switches() {
	cat /proc/"$WORKLOAD"/task/*/status |
		awk '/^Name:/ { idle = $2 ~ /^idle-/ } idle && /ctxt_switches/ { n += $2 } END { print n; exit !n }'
}

# Prints the CPU seconds of target and profiler, and the idle threads' context switches.
profile_with() {
	local switches before own TIMEFORMAT='%3U + %3S'
	switches=$(idle_switches)
	before=$(process_seconds)
	own=$({ time "$@" >/dev/null 2>&1; } 2>&1)
	echo "$(calculate "$(process_seconds) - $before + $own") $(($(idle_switches) - switches))"
}

# Threads that have ended count too: async-profiler's timer is one.
process_seconds() {
	sed 's/.*) //' "/proc/$WORKLOAD/stat" | awk -v hz="$(getconf CLK_TCK)" '{ print ($12 + $13) / hz }'
}

workload_start java -cp "$EXAMPLES/java" Crowd 2000 0 600
await_steady 'the threads to fall asleep' idle_switches
result=$(profile_with smolder -e wall -d $DURATION -f "$SCRATCH/ours.folded" "$WORKLOAD")
read -r ours switches <<<"$result"
grep -q Crowd.rest "$SCRATCH/ours.folded"
report "Wall, 2,000 idle threads: context switches added" "$switches" '' '<=' 0
report "Wall, 2,000 idle threads, $DURATION s: Smolder's CPU time" "$ours" s
if [[ -n ${ASPROF-} ]]; then
	result=$(profile_with "$ASPROF" -e wall -d $DURATION -f "$SCRATCH/theirs.collapsed" "$WORKLOAD")
	read -r theirs switches <<<"$result"
	grep -q Crowd.rest "$SCRATCH/theirs.collapsed"
	report "Wall, 2,000 idle threads, $DURATION s: async-profiler's CPU time" "$theirs" s
	report "Wall, 2,000 idle threads: Smolder / async-profiler" "$(ratio "$ours" "$theirs")" x '<=' 0.2
else
	report_skipped "Wall, 2,000 idle threads: Smolder / async-profiler" "ASPROF is not set"
fi
workload_stop
