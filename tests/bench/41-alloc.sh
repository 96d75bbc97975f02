#!/bin/bash
# What `-e alloc` costs a JVM that does nothing but allocate, beside async-profiler's, both at their
# default intervals. Each profiled step is compared with the unprofiled steps around it.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

STEPS=${STEPS:-45}
STEP_MB=2048

# Prints the nanoseconds of one step.
step() {
	local words
	echo >&"$to_jvm"
	read -r -u "$from_jvm" -a words
	echo "${words[4]}"
}

smolder_start() {
	profiler_start Recording smolder -e alloc -f "$SCRATCH/smolder.folded" "$WORKLOAD"
}

smolder_stop() {
	profiler_stop
}

asprof_start() {
	"$ASPROF" start -e alloc "$WORKLOAD" >/dev/null 2>&1
}

asprof_stop() {
	"$ASPROF" stop -o collapsed -f "$SCRATCH/asprof.folded" "$WORKLOAD" >/dev/null 2>&1
}

mkfifo "$SCRATCH/in" "$SCRATCH/out"
taskset -c "$WORKLOAD_CPU" java -cp "$EXAMPLES/java" -XX:+UseG1GC -Xms1g -Xmx1g -XX:+AlwaysPreTouch \
	Allocate $STEP_MB <"$SCRATCH/in" >"$SCRATCH/out" &
WORKLOAD=$!
exec {to_jvm}>"$SCRATCH/in" {from_jvm}<"$SCRATCH/out"
read -r -u "$from_jvm" _
for _ in 1 2 3 4; do after=$(step); done

profilers=(smolder ${ASPROF:+asprof})
for ((round = 0; round < STEPS; round++)); do
	for name in "${profilers[@]}"; do
		before=$after
		"${name}_start"
		step >/dev/null # the first samples load symbols
		during=$(step)
		"${name}_stop"
		after=$(step)
		grep -q Allocate.buffers "$SCRATCH/$name.folded"
		rm "$SCRATCH/$name.folded"
		calculate "100 * (2 * $during / ($before + $after) - 1)" >>"$SCRATCH/$name.slowdowns"
	done
done

limit=3
if [[ -n ${ASPROF-} ]]; then
	theirs=$(median <"$SCRATCH/asprof.slowdowns")
	report "Alloc, a JVM that only allocates: slowdown by async-profiler" "$theirs" %
	limit=$(awk -v theirs="$theirs" 'BEGIN { printf "%.3g", (theirs > 3 ? theirs : 3) }')
fi
report_difference "Alloc, a JVM that only allocates: slowdown by Smolder" \
	"$(median <"$SCRATCH/smolder.slowdowns")" % '<=' "$limit"
workload_stop
