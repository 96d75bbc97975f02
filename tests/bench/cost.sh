# shellcheck shell=bash
# What a profiler costs its target. Source report.sh first.
#
# The workload is pinned to one CPU and the profiler to another. A profiled second is compared with
# the unprofiled half-seconds around it, the profilers take turns, and the median round counts.
#
#	workload_start COMMAND...    it prints "ready", then "UNIX_TIME WORK_DONE" every 100 ms
#	take_turns NAME...           NAME_start returns once it samples $WORKLOAD; NAME_stop ends it
#	lost_share NAME              of the workload's time
#	workload_stop

ROUNDS=${ROUNDS:-7}
WORKLOAD_CPU=$(($(nproc) - 1))
PROFILER_CPU=0

# await WHAT COMMAND...
await() {
	local deadline=$((SECONDS + 60))
	until "${@:2}"; do
		((SECONDS < deadline)) || { echo "gave up waiting for $1" >&2 && exit 1; }
		sleep 0.02
	done
}

# await_steady WHAT COMMAND... waits until the command prints the same after half a second.
await_steady() {
	await "$1" prints_the_same "${@:2}"
}

prints_the_same() {
	local before
	before=$("$@") && sleep 0.5 && [[ $("$@") == "$before" ]]
}

workload_start() {
	: >"$SCRATCH/progress"
	taskset -c "$WORKLOAD_CPU" "$@" >"$SCRATCH/progress" &
	WORKLOAD=$!
	await "$1" grep -q ready "$SCRATCH/progress"
}

workload_stop() {
	kill "$WORKLOAD"
	wait "$WORKLOAD" || :
}

# profiler_start READY_TEXT COMMAND... for a profiler that runs until it is interrupted.
profiler_start() {
	: >"$SCRATCH/profiler.log"
	# A shell's background jobs inherit an ignored SIGINT.
	taskset -c "$PROFILER_CPU" env --default-signal=INT "${@:2}" >"$SCRATCH/profiler.log" 2>&1 &
	PROFILER=$!
	await "$2" grep -q "$1" "$SCRATCH/profiler.log"
}

profiler_stop() {
	kill -INT "$PROFILER"
	wait "$PROFILER" || :
}

# A profiler that records nothing costs nothing, so each round must leave samples in its file.
expect_samples() {
	[[ -s $1 ]] || { echo "no samples in ${1##*/}" >&2 && exit 1; }
	rm "$1"
}

# work_rate FROM TO: work per second, between the first and the last report in that time.
work_rate() {
	awk -v from="$1" -v to="$2" '
		NF == 2 && $1 >= from && $1 <= to { if (!n++) { t0 = $1; w0 = $2 } t1 = $1; w1 = $2 }
		END { if (n < 2) exit 1; printf "%.6f\n", (w1 - w0) / (t1 - t0) }' "$SCRATCH/progress"
}

rate_over() {
	local from=$EPOCHREALTIME
	sleep "$1"
	work_rate "$from" "$EPOCHREALTIME"
}

# Each line of $SCRATCH/rates.NAME is a round: work per second without the profiler, and with it.
take_turns() {
	local name round before during after
	for name; do : >"$SCRATCH/rates.$name"; done
	after=$(rate_over 0.6)
	for ((round = 0; round < ROUNDS; round++)); do
		for name; do
			before=$after
			"${name}_start"
			sleep 0.1
			during=$(rate_over 1.1)
			"${name}_stop"
			after=$(rate_over 0.6)
			echo "$(calculate "($before + $after) / 2") $during" >>"$SCRATCH/rates.$name"
		done
	done
}

lost_share() {
	awk '{ print 1 - $2 / $1 }' "$SCRATCH/rates.$1" | median
}

# The microseconds that a profiler adds to each unit of work.
added_us() {
	awk '{ print 1e6 / $2 - 1e6 / $1 }' "$SCRATCH/rates.$1" | median
}

# The CPU time of a process and all its threads, in seconds.
cpu_seconds() {
	cat /proc/"$1"/task/*/schedstat | awk '{ ns += $1 } END { printf "%.6f\n", ns / 1e9 }'
}

# bpf_total PID KIND FIELD sums a field of the process's BPF descriptors of KIND, map or prog.
bpf_total() {
	# A descriptor can be closed meanwhile.
	{ cat /proc/"$1"/fdinfo/* 2>/dev/null || :; } | awk -v id="$2_id:" -v field="$3:" '
		$1 == "pos:" { record++ } $1 == id { ids[record] = $2 } $1 == field { values[record] = $2 }
		END {
			for (r in ids) if (r in values && !seen[ids[r]]++) sum += values[r]
			printf "%.0f\n", sum
		}'
}

# RSS plus BPF maps, as the kernel counts them.
memory_mb() {
	calculate "($(awk '/^VmRSS/ { print $2 }' "/proc/$1/status") * 1024 + $(bpf_total "$1" map memlock)) / 1e6"
}
