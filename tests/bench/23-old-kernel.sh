#!/bin/bash
# What the replacements for Linux 5.10 cost, forced on this kernel, beside the usual programs.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

# start LACKS
start() {
	SMOLDER_KERNEL_LACKS=$1 profiler_start Recording smolder "${options[@]}" \
		-f "$SCRATCH/out.folded" "$WORKLOAD"
}
usual_start() { start ''; }
old_start() { start all; }
usual_stop() { profiler_stop; expect_samples "$SCRATCH/out.folded"; }
old_stop() { usual_stop; }

# compare WHAT FUNCTION: the function is given `usual` or `old`, and prints a cost.
compare() {
	report "$1: Linux 5.10's path / the usual" "$(ratio "$("$2" old)" "$("$2" usual)")" x
}

start_seconds() {
	local round from
	for ((round = 0; round < ROUNDS; round++)); do
		from=$EPOCHREALTIME
		"$1_start"
		calculate "$EPOCHREALTIME - $from"
		profiler_stop
	done | median
}

settled_memory_mb() {
	"$1_start"
	sleep 3
	memory_mb "$PROFILER"
	profiler_stop
}

# shellcheck disable=SC2016 # a nested class
workload_start java -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Deep$Level::*' \
	-cp "$EXAMPLES/java" Deep distinct 100 600
options=(-e cpu)
compare 'Start of sampling' start_seconds
compare 'RSS plus BPF maps' settled_memory_mb
options=(-F 10000)
take_turns usual old
compare 'Java sample' lost_share
workload_stop

gcc -D_GNU_SOURCE -O2 "$ROOT/examples/c/pingpong.c" -pthread -o "$SCRATCH/pingpong"
workload_start "$SCRATCH/pingpong" 600
options=(-e offcpu)
take_turns usual old
compare 'Context switch' added_us
workload_stop
