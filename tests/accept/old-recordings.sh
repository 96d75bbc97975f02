#!/bin/bash
# Smolder reads the sample files of Mission Control and of SJK as those programs do. JMC_SAMPLES and
# SJK_SAMPLES name checkouts of github.com/openjdk/jmc and github.com/aragozin/jvm-tools.
set -uo pipefail
# shellcheck source=tests/accept/formats.bash
. "$(dirname "$0")/formats.bash"

# count EVENT FILE
count() {
	smolder convert -e "$1" --idle "$2" 2>/dev/null | sed -nE "s/^$1: ([0-9,]+) sample.*/\1/p" | tr -d ,
}

# The names of generated classes are spelled differently, and Mission Control hides some of Flight
# Recorder's own frames.
sum_by_stack() {
	# shellcheck disable=SC2016 # the dollars are in the names
	sed -E 's/(\$\$Lambda|LambdaForm\$[A-Z]+|Accessor|\$Proxy)[$0-9./]*\./\1./g' |
		sed -E 's/(^|;)oracle\.jrockit\.jfr\.[^; ]*//g; s/^;//' |
		awk '{ count = $NF; $NF = ""; sums[$0] += count }
			END { for (stack in sums) printf "%s%.0f\n", stack, sums[stack] }' | sort
}

if have JMC_SAMPLES "a checkout of Mission Control"; then
	resources=$JMC_SAMPLES/core/tests/org.openjdk.jmc.flightrecorder.test/src/main/resources
	for name in 7u40 7u60 7u76 8u0 8u20 8u40 8u60 9u0; do
		file=$resources/recordings/$name.jfr
		while read -r event types; do
			# Mission Control's tests expect a line TYPE;COUNT;BYTES for each type.
			wanted=$(grep -E "\.($types);" "$resources/stats/$name.txt" | cut -d ';' -f 2 | total)
			((wanted)) && same "$name, $event" "$(count "$event" "$file")" "$wanted"
		done <<-END
			cpu ExecutionSample
			alloc ObjectAllocationInNewTLAB|ObjectAllocationOutsideTLAB
			lock JavaMonitorEnter|ThreadPark
			io SocketRead|SocketWrite|FileRead|FileWrite
		END
		# Mission Control's printout has no classes among the frames.
		same "$name, the bytes of each stack" \
			"$(collapse --alloc --lines --dot "$file" |
				sed -E 's/^\[truncated\];//; s/;[^;]* ([0-9]+)$/ \1/' | sum_by_stack)" \
			"$(awk -f "$ROOT/tests/accept/jmc_fold.awk" "$resources/printouts/$name.jfr.txt" |
				sum_by_stack)"
	done
fi

if have SJK_SAMPLES "a checkout of SJK"; then
	javac -nowarn -d . -sourcepath "$SJK_SAMPLES/sjk-stacktrace/src/main/java" \
		"$ROOT/tests/accept/SjkFold.java" 2>javac.log || cat javac.log
	for file in "$SJK_SAMPLES"/*/src/test/resources/*.{std,sjk}; do
		java -Xmx256m -XX:TieredStopAtLevel=1 SjkFold "$file" >sjk.folded
		same "${file##*/}" "$(count threads "$file")" "$(total <sjk.folded)"
		same "${file##*/}, each stack of each thread" \
			"$(collapse -t --idle --lines --dot "$file" | sum_by_stack)" "$(sum_by_stack <sjk.folded)"
	done
fi
finish
