#!/bin/bash
# Beside a load that keeps every CPU busy, `-e wall` gives no thread of an idle JVM more running
# time than the kernel counted, within one interval.
# RUNS (default 200) and RUN_SECONDS (default 4) set the length, and AT_ONCE (default 4) how many
# runs go on side by side. SPINNERS sets the load, and SPINNERS=0 suits a machine that is busy already.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/../bench/report.sh"

RUNS=${RUNS:-200} RUN_SECONDS=${RUN_SECONDS:-4} AT_ONCE=${AT_ONCE:-4} SPINNERS=${SPINNERS:-$(nproc)}
INTERVAL_NS=10000000

# The JVM and the load end by themselves if this script is killed. Compiler threads must not come
# and go, because the kernel's count of a thread ends with the thread.
exec {output}< <(exec java -XX:+IgnoreUnrecognizedVMOptions -XX:-UseDynamicNumberOfCompilerThreads \
	-cp "$EXAMPLES/java" Crowd 3 0 $((RUNS * (RUN_SECONDS + 30))))
jvm=$!
trap 'kill "$jvm"; clean_up' EXIT
read -r -u "$output" _
for ((i = 0; i < SPINNERS; i++)); do
	while [[ -d /proc/$jvm ]]; do :; done &
done

# Prints "TID NANOSECONDS" for each thread.
kernel_counts() {
	awk '{ split(FILENAME, path, "/"); print path[5], $1 }' /proc/"$jvm"/task/*/schedstat
}

# check_once FOLDER records once, and prints by how much the worst thread exceeds the kernel's count.
check_once() {
	kernel_counts >"$1/before"
	smolder -e wall -i ${INTERVAL_NS}ns -t --state running -d "$RUN_SECONDS" -o collapsed "$jvm" \
		>"$1/running" 2>"$1/log" || {
		cat "$1/log" >&2
		return 1
	}
	kernel_counts >"$1/after"
	awk 'FILENAME ~ /before$/ { excess[$1] += $2 }
		FILENAME ~ /after$/ { excess[$1] -= $2 }
		FILENAME ~ /running$/ && match($0, /tid=[0-9]+/) {
			excess[substr($0, RSTART + 4, RLENGTH - 4)] += $NF
			ran = 1
		}
		END {
			for (tid in excess) if (excess[tid] > worst) worst = excess[tid]
			if (!ran) print "no thread ran at all" >"/dev/stderr"
			printf "%.0f\n", worst
			exit !ran
		}' "$1"/{before,after,running}
}

checkers=()
for ((first = 0; first < AT_ONCE; first++)); do
	mkdir "$SCRATCH/$first"
	for ((run = first; run < RUNS; run += AT_ONCE)); do
		check_once "$SCRATCH/$first"
	done >>"$SCRATCH/excess" &
	checkers+=($!)
done
for checker in "${checkers[@]}"; do
	wait "$checker"
done

report "Idle JVM: most running time beyond the kernel's count" \
	"$(calculate "$(sort -n "$SCRATCH/excess" | tail -n 1) / 1e6")" ms
report "Idle JVM: runs of $RUNS that exceed it by over an interval" \
	"$(awk -v limit=$INTERVAL_NS '{ runs += $1 > limit } END { print runs }' "$SCRATCH/excess")" \
	runs '<=' 0
