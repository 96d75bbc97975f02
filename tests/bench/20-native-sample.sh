#!/bin/bash
# What a CPU sample of a C program 100 frames deep costs it, beside `perf record -g`.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

HZ=10000

smolder_start() { profiler_start Recording smolder -F $HZ -f "$SCRATCH/out.folded" "$WORKLOAD"; }
smolder_stop() { profiler_stop; expect_samples "$SCRATCH/out.folded"; }

perf_start() {
	rm -f "$SCRATCH"/perf.data* "$SCRATCH/control"
	mkfifo "$SCRATCH/control"
	echo enable >"$SCRATCH/control" &
	profiler_start 'Events enabled' perf record -g -e cpu-clock -F $HZ --no-buildid --no-bpf-event \
		--delay -1 --control "fifo:$SCRATCH/control" -o "$SCRATCH/perf.data" -p "$WORKLOAD"
}
perf_stop() { profiler_stop; }

# compare WHAT LIMIT COMMAND...
compare() {
	workload_start "${@:3}"
	take_turns smolder perf
	workload_stop
	local ours theirs
	ours=$(calculate "$(lost_share smolder) * 1e6 / $HZ")
	theirs=$(calculate "$(lost_share perf) * 1e6 / $HZ")
	report "CPU sample, $1: Smolder" "$ours" us
	report "CPU sample, $1: perf" "$theirs" us
	report "CPU sample, $1: Smolder / perf" "$(ratio "$ours" "$theirs")" x '<=' "$2"
}

# With frame pointers, so that perf walks the whole stack too.
gcc -D_GNU_SOURCE -O2 -fno-omit-frame-pointer "$ROOT/examples/c/deep.c" -o "$SCRATCH/deep"
compare '100 recursive C frames' 1.1 "$SCRATCH/deep" recursive 100 600
compare '100 C functions, no frame pointers' 1.5 "$EXAMPLES/deep" distinct 100 600
