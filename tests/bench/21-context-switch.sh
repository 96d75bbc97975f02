#!/bin/bash
# What `-e offcpu` adds to a context switch, beside bcc's offcputime.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

smolder_start() { profiler_start Recording smolder -e offcpu -f "$SCRATCH/out.folded" "$WORKLOAD"; }
smolder_stop() { profiler_stop; expect_samples "$SCRATCH/out.folded"; }

bcc_start() {
	profiler_start '' sh -c 'echo && exec "$@"' - offcputime -p "$WORKLOAD"
	await offcputime sh -c "ls -l /proc/$PROFILER/fd 2>&1 | grep -q bpf.link"
}
bcc_stop() { profiler_stop; }

# With frame pointers, so that offcputime gets the same stacks as Smolder.
gcc -D_GNU_SOURCE -O2 -fno-omit-frame-pointer "$ROOT/examples/c/pingpong.c" -pthread -o "$SCRATCH/pingpong"
workload_start "$SCRATCH/pingpong" 600
take_turns smolder bcc
workload_stop
# A round is two switches.
ours=$(calculate "$(added_us smolder) / 2")
theirs=$(calculate "$(added_us bcc) / 2")
report 'Context switch: Smolder' "$ours" us
report 'Context switch: offcputime' "$theirs" us
report 'Context switch: Smolder / offcputime' "$(ratio "$ours" "$theirs")" x '<=' 0.05
