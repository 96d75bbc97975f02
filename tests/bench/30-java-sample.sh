#!/bin/bash
# What a CPU sample of a JVM 100 Java frames deep costs it, beside async-profiler ($ASPROF).
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

HZ=10000

smolder_start() { profiler_start Recording smolder -F $HZ -f "$SCRATCH/out.folded" "$WORKLOAD"; }
smolder_stop() { profiler_stop; expect_samples "$SCRATCH/out.folded"; }

asprof_start() { "$ASPROF" start -e cpu -i $((1000000000 / HZ)) "$WORKLOAD" &>/dev/null; }
asprof_stop() {
	"$ASPROF" stop -o collapsed -f "$SCRATCH/theirs.folded" "$WORKLOAD" &>/dev/null
	expect_samples "$SCRATCH/theirs.folded"
}

compare() {
	local profilers=(smolder) ours theirs
	[[ ! -x ${ASPROF-} ]] || profilers+=(asprof)
	take_turns "${profilers[@]}"
	ours=$(calculate "$(lost_share smolder) * 1e6 / $HZ")
	report "Java sample, $1: Smolder" "$ours" us
	if [[ ! -x ${ASPROF-} ]]; then
		report_skipped "Java sample, $1: Smolder / async-profiler" 'set ASPROF'
		return
	fi
	theirs=$(calculate "$(lost_share asprof) * 1e6 / $HZ")
	report "Java sample, $1: async-profiler" "$theirs" us
	report "Java sample, $1: Smolder / async-profiler" "$(ratio "$ours" "$theirs")" x '<=' "$2"
}

compiler_ticks() {
	sed -n 's/.* CompilerThre) //p' /proc/"$WORKLOAD"/task/*/stat | awk '{ print $12 + $13 }'
}

# measure WHAT LIMIT ARGUMENT...
measure() {
	# shellcheck disable=SC2016 # a nested class
	workload_start java -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Deep$Level::*' \
		-cp "$EXAMPLES/java" Deep "${@:3}" 600
	await_steady 'the JIT compilers' compiler_ticks
	compare "$1" "$2"
	workload_stop
}

measure '100 recursive frames' 0.6 recursive 100
measure '100 different methods' 0.45 distinct 100
