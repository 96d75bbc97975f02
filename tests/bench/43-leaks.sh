#!/bin/bash
# What `live` and `nativemem --leak` cost their targets, beside async-profiler's, all at their
# default intervals. Each profiled step is compared with the unprofiled steps around it.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

STEPS=${STEPS:-9}
MALLOC_MB=32
# Each block of 4 KiB takes one pair, and a malloc alone, which has two of a pair's three breakpoints.
PAIRS=$((MALLOC_MB * 256 * 5 / 3))
KEPT_MB=1024

jvm_start() {
	rm -f "$SCRATCH/in" "$SCRATCH/out"
	mkfifo "$SCRATCH/in" "$SCRATCH/out"
	taskset -c "$WORKLOAD_CPU" java -cp "$EXAMPLES/java" -XX:+UseG1GC "$@" <"$SCRATCH/in" >"$SCRATCH/out" &
	WORKLOAD=$!
	exec {to_jvm}>"$SCRATCH/in" {from_jvm}<"$SCRATCH/out"
	read -r -u "$from_jvm" _
}

# step [WORDS] prints the microseconds of CPU time that the example uses until it answers.
step() {
	local start
	start=$(cpu_seconds "$WORKLOAD")
	echo "$@" >&"$to_jvm"
	read -r -u "$from_jvm" _
	calculate "1e6 * ($(cpu_seconds "$WORKLOAD") - $start)"
}

smolder_start() {
	profiler_start Recording smolder "${smolder_options[@]}" -f "$SCRATCH/smolder.folded" "$WORKLOAD"
}

smolder_stop() {
	profiler_stop
}

asprof_start() {
	"$ASPROF" start "${asprof_options[@]}" "$WORKLOAD" >/dev/null 2>&1
}

asprof_stop() {
	"$ASPROF" stop -o collapsed -f "$SCRATCH/asprof.folded" "$WORKLOAD" >/dev/null 2>&1
}

# compare EXPRESSION [FRAME] appends the expression of `plain` and `during` to each profiler's file.
compare() {
	local name round before during after
	for _ in 1 2 3; do after=$(step); done
	for ((round = 0; round < STEPS; round++)); do
		for name in smolder ${ASPROF:+asprof}; do
			before=$after
			"${name}_start"
			step >/dev/null # the first samples load symbols
			during=$(step)
			"${name}_stop"
			after=$(step)
			[[ -z ${2-} ]] || grep -q "$2" "$SCRATCH/$name.folded"
			awk -v plain="$(calculate "($before + $after) / 2")" -v during="$during" \
				"BEGIN { print $1 }" >>"$SCRATCH/$name.costs"
		done
	done
	workload_stop
}

report_both() {
	[[ -z ${ASPROF-} ]] ||
		report_difference "$1 async-profiler" "$(median <"$SCRATCH/asprof.costs")" "$2"
	report_difference "$1 Smolder" "$(median <"$SCRATCH/smolder.costs")" "${@:2}"
	rm "$SCRATCH"/*.costs
}

smolder_options=(--live) asprof_options=(-e alloc --live)
jvm_start -Xms1g -Xmx1g -XX:+AlwaysPreTouch Allocate 2048
compare "100 * (during / plain - 1)"
report_both "Live, a JVM that only allocates: slowdown by" %

smolder_options=(--nativemem --leak) asprof_options=(--nativemem 32k)
jvm_start -Xms256m -Xmx256m -XX:+AlwaysPreTouch Leaks malloc "$MALLOC_MB"
compare "(during - plain) / $PAIRS" leak_block
report_both "Nativemem, a malloc with its free: time added by" us '<=' 15

# The thread that runs the pauses is the one that goes through the sampled objects.
vm_thread_ms() {
	local name
	name=$(grep -lx 'VM Thread' /proc/"$WORKLOAD"/task/*/comm)
	awk '{ print $1 / 1e6 }' "${name%comm}schedstat"
}

young_pause_ms() {
	local start_ms pauses
	start_ms=$(vm_thread_ms) pauses=$(grep -c 'Pause Young' "$SCRATCH/gc.log")
	for _ in 1 2 3 4 5 6 7 8; do step churn >/dev/null; done
	calculate "($(vm_thread_ms) - $start_ms) / ($(grep -c 'Pause Young' "$SCRATCH/gc.log") - $pauses)"
}

smolder_options=(-e live@512k)
jvm_start -Xms2g -Xmx2g -Xmn128m "-Xlog:gc:file=$SCRATCH/gc.log" Survivors $((KEPT_MB * 2 / 3))
smolder_start
step grow gc >/dev/null
during=$(young_pause_ms)
smolder_stop
grep -q Survivors.leak "$SCRATCH/smolder.folded"
report_difference "Live, following 1 GB of objects: time added to a young pause" \
	"$(calculate "$during - $(young_pause_ms)")" ms '<=' 3
workload_stop
