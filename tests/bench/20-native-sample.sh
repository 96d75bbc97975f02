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
what='The same, with stacks'
report "$what: what perf --call-graph dwarf costs the program" "$(sample_us dwarf)" us

# own_us SECONDS COMMAND... prints the CPU time of a command for each sample of that many seconds.
own_us() {
	local TIMEFORMAT='%3U + %3S'
	calculate "($({ time taskset -c "$PROFILER_CPU" "${@:2}" >/dev/null 2>&1; } 2>&1)) * 1e6 / $1 / $HZ"
}

seconds=3
ours=$(own_us $seconds smolder -F $HZ -d $seconds -f "$SCRATCH/out.folded" "$WORKLOAD")
theirs=$(own_us $seconds sh -c "perf record --call-graph dwarf -e cpu-clock -F $HZ --no-buildid \
	--no-bpf-event -o $SCRATCH/perf.data -p $WORKLOAD sleep $seconds &&
	perf script --no-inline -F ip,sym -i $SCRATCH/perf.data >$SCRATCH/perf.txt")
workload_stop
grep -q ';main;' "$SCRATCH/out.folded"
grep -qw main "$SCRATCH/perf.txt"
ours=$(calculate "$ours + $(sample_us smolder)")
theirs=$(calculate "$theirs + $(sample_us dwarf)")
report "$what: Smolder's whole cost" "$ours" us
report "$what: perf's whole cost" "$theirs" us
report "$what: Smolder / perf" "$(ratio "$ours" "$theirs")" x '<=' 0.3
