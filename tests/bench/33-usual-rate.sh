#!/bin/bash
# What a recording at 99 Hz costs, beside a build of commit fb09a7e ($BASELINE). At this rate the
# CPU's caches are cold for each sample.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

HZ=99
DURATION=${DURATION:-10}
ROUNDS=5

if [[ ! -x ${BASELINE-} ]]; then
	report_skipped "At $HZ Hz: Smolder / fb09a7e" 'set BASELINE'
	exit
fi

# record NAME PROGRAM PID adds a line to $SCRATCH/NAME: the microseconds in BPF for each sample, and
# the CPU seconds of the whole command.
record() {
	local TIMEFORMAT='%3U + %3S' out=$SCRATCH/$1 pid before from
	: >"$out.log"
	{ time bpf_stats "$2" -F $HZ -d "$DURATION" -f "$out.folded" "$3" 2>"$out.log"; } 2>"$out.time" &
	await "$1" grep -q Recording "$out.log"
	pid=$(pgrep -P $!)
	sleep 1
	before=$(bpf_total "$pid" prog run_time_ns) from=$EPOCHREALTIME
	sleep $((DURATION - 2))
	before=$(calculate "($(bpf_total "$pid" prog run_time_ns) - $before) / 1e3 / $HZ / ($EPOCHREALTIME - $from)")
	wait $!
	grep -q Deep.main "$out.folded"
	echo "$before $(calculate "$(<"$out.time")")" >>"$out"
}

# Other guests of a machine empty its caches at changing rates. So both builds record at the same
# time, each a JVM of its own, and they swap JVMs after each round.
jvms=()
for WORKLOAD_CPU in 0 $(($(nproc) - 1)); do
	# shellcheck disable=SC2016 # a nested class
	workload_start java -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Deep$Level::*' \
		-cp "$EXAMPLES/java" Deep distinct 100 600
	rm "$SCRATCH/progress"
	jvms+=("$WORKLOAD")
done
sleep 5 # for the JIT compilers
for ((round = 0; round < ROUNDS; round++)); do
	record ours smolder "${jvms[round % 2]}" &
	ours=$!
	record theirs "$BASELINE" "${jvms[1 - round % 2]}" &
	wait $ours
	wait $!
done

# column EXPRESSION, in which $1 and $2 are ours and $3 and $4 the baseline's
column() {
	paste "$SCRATCH/ours" "$SCRATCH/theirs" | awk "{ print $1 }"
}

# shellcheck disable=SC2016 # for awk
{
	column '$1' | report_rounds "At $HZ Hz: BPF time of a sample" us
	column '$3' | report_rounds "At $HZ Hz: that of fb09a7e" us
	column '$1 / $3' | report_rounds "At $HZ Hz: BPF time, Smolder / fb09a7e" x '<=' 0.5
	column '$2' | report_rounds "At $HZ Hz: CPU time of a recording of $DURATION s" s
	column '$4' | report_rounds "At $HZ Hz: that of fb09a7e's" s
	column '$2 / $4' | report_rounds "At $HZ Hz: CPU time, Smolder / fb09a7e" x '<=' 0.3
}
