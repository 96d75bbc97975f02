#!/bin/bash
# How long a dump of 100,000 parked virtual threads takes, beside that of jcmd, and what `-e wall`
# costs on them. It runs on each JDK that has virtual threads, in JDKS or under /usr/lib/jvm.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"

THREADS=100000
DUMPS=3
WALL_SECONDS=10

# seconds_of FORMAT COMMAND... leaves the command's output in $SCRATCH/out.
seconds_of() {
	local TIMEFORMAT=$1
	calculate "$({ time "${@:2}" >"$SCRATCH/out" 2>&1; } 2>&1)"
}

count_safepoints() {
	grep -c 'Safepoint "' "$SCRATCH/safepoints.log" || :
}

# Both tools list every thread, and the example has one more than it is asked for.
dump_with_smolder() {
	seconds_of %3R smolder threads --all "$1"
	(($(grep -c '^".* #[0-9]* virtual' "$SCRATCH/out") > THREADS))
}

dump_with_jcmd() {
	seconds_of %3R "$2/bin/jcmd" "$1" Thread.dump_to_file -overwrite "$SCRATCH/dump.txt"
	(($(grep -c '^#[0-9]* .* virtual' "$SCRATCH/dump.txt") > THREADS))
}

measure() {
	local home=$1 title="100,000 virtual threads, JDK $2" jvm ours theirs before round
	: >"$SCRATCH/progress"
	# JDK 21 would otherwise have safepoints of its own, on a timer.
	"$home/bin/java" -Xmx2g -XX:+UnlockDiagnosticVMOptions -XX:GuaranteedSafepointInterval=0 \
		"-Xlog:safepoint:file=$SCRATCH/safepoints.log::filecount=0" \
		-cp "$EXAMPLES/java" Parked $THREADS collect >"$SCRATCH/progress" &
	jvm=$!
	await 'the threads to park' grep -q ready "$SCRATCH/progress"
	await_steady 'the JVM to rest' count_safepoints

	before=$(count_safepoints)
	ours=$(for ((round = 0; round < DUMPS; round++)); do dump_with_smolder $jvm || exit; done | median)
	report "$title: safepoints caused by smolder threads" $(($(count_safepoints) - before)) '' '<=' 0
	theirs=$(for ((round = 0; round < DUMPS; round++)); do dump_with_jcmd $jvm "$home" || exit; done | median)
	report "$title: smolder threads --all" "$ours" s
	report "$title: jcmd Thread.dump_to_file" "$theirs" s
	report "$title: Smolder / jcmd" "$(ratio "$ours" "$theirs")" x '<=' 1

	ours=$(seconds_of '%3U + %3S' smolder -e wall -d $WALL_SECONDS -o collapsed $jvm)
	grep -q Parked.descend "$SCRATCH/out"
	report "$title: Smolder's CPU time for $WALL_SECONDS s of wall" "$ours" s
	kill $jvm
	wait $jvm || :
}

IFS=: read -ra homes <<<"${JDKS-}"
declare -A measured=()
for home in "${homes[@]}" /usr/lib/jvm/*; do
	[[ -x $home/bin/jcmd ]] || continue
	version=$("$home/bin/java" -fullversion 2>&1 | grep -oP '"\K\d+')
	if ((version >= 21)) && [[ ! -v measured[$version] ]]; then
		measured[$version]=1
		measure "$home" "$version"
	fi
done
((${#measured[@]})) || report_skipped '100,000 virtual threads: Smolder / jcmd' 'set JDKS to JDK 21 or later'
