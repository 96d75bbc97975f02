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

# perf_with CALL_GRAPH
perf_with() {
	rm -f "$SCRATCH"/perf.data* "$SCRATCH/control"
	mkfifo "$SCRATCH/control"
	echo enable >"$SCRATCH/control" &
	profiler_start 'Events enabled' perf record --call-graph "$1" -e cpu-clock -F $HZ --no-buildid --no-bpf-event \
		--delay -1 --control "fifo:$SCRATCH/control" -o "$SCRATCH/perf.data" -p "$WORKLOAD"
}
perf_start() { perf_with fp; }
perf_stop() { profiler_stop; }

sample_us() {
	calculate "$(lost_share "$1") * 1e6 / $HZ"
}

# With frame pointers, so that perf walks the whole stack too.
gcc -D_GNU_SOURCE -O2 -fno-omit-frame-pointer "$ROOT/examples/c/deep.c" -o "$SCRATCH/deep"
workload_start "$SCRATCH/deep" recursive 100 600
take_turns smolder perf
workload_stop
what='CPU sample, 100 recursive C frames'
report "$what: Smolder" "$(sample_us smolder)" us
report "$what: perf" "$(sample_us perf)" us
report "$what: Smolder / perf" "$(ratio "$(sample_us smolder)" "$(sample_us perf)")" x '<=' 1.1

workload_start "$EXAMPLES/deep" distinct 100 600
take_turns smolder perf
what='CPU sample, 100 C functions, no frame pointers'
report "$what: Smolder" "$(sample_us smolder)" us
report "$what: perf, which gets no stack" "$(sample_us perf)" us
report "$what: Smolder / that" "$(ratio "$(sample_us smolder)" "$(sample_us perf)")" x

# To get the same stacks, perf copies the stack for each sample, writes the copies to a file, and
# unwinds them afterwards. So these rows add each tool's own CPU time, until it has written stacks.
dwarf_start() { perf_with dwarf; }
dwarf_stop() { profiler_stop; }
take_turns smolder dwarf

# own_us COMMAND... prints the CPU time of a command for each sample of the recording.
own_us() {
	local TIMEFORMAT='%3U + %3S'
	calculate "($({ time taskset -c "$PROFILER_CPU" "$@" >"$SCRATCH/output" 2>&1; } 2>&1)) * 1e6 / $DURATION / $HZ"
}

DURATION=3
ours=$(own_us smolder -F $HZ -d $DURATION -f "$SCRATCH/out.folded" "$WORKLOAD")
grep -q ';main;' "$SCRATCH/out.folded"
recording=$(own_us perf record --call-graph dwarf -e cpu-clock -F $HZ --no-buildid --no-bpf-event \
	-o "$SCRATCH/perf.data" -p "$WORKLOAD" sleep $DURATION)
workload_stop
unwinding=$(own_us perf script --no-inline -F ip,sym -i "$SCRATCH/perf.data")
grep -qw main "$SCRATCH/output"
what='The same beside perf --call-graph dwarf'
report "$what: cost to the program, Smolder / perf" "$(ratio "$(sample_us smolder)" "$(sample_us dwarf)")" x
ours=$(calculate "$ours + $(sample_us smolder)")
theirs=$(calculate "$recording + $(sample_us dwarf)")
report "$what: with the recorder's CPU time" "$(ratio "$ours" "$theirs")" x
report "$what: with perf script's unwinding too" "$(ratio "$ours" "$(calculate "$theirs + $unwinding")")" x '<=' 0.3
