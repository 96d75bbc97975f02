#!/bin/bash
# What `heap` and `retained` cost on a heap of 30 million objects, beside jcmd's histogram and beside
# a heap of a tenth of that size.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"

RUNS=${RUNS:-5}
OBJECTS_PER_COUNT=15 # that Hoard makes
OBJECTS=30000000

start_jvm() {
	: >"$SCRATCH/out"
	java -cp "$EXAMPLES/java" -XX:+UseG1GC -Xms2g -Xmx2g \
		-XX:+UnlockDiagnosticVMOptions -XX:GuaranteedSafepointInterval=0 \
		-XX:SoftRefLRUPolicyMSPerMB=999999 -Xlog:safepoint:file="$SCRATCH/safepoints"::filecount=0 \
		Hoard $(($1 / OBJECTS_PER_COUNT)) >"$SCRATCH/out" &
	JVM=$!
	until grep -q ready "$SCRATCH/out"; do
		kill -0 $JVM
		sleep 0.1
	done
	# This also ends any concurrent collection, whose pauses would be blamed on the reader.
	jcmd $JVM GC.run >/dev/null
}

stop_jvm() {
	kill $JVM
	wait $JVM || :
	rm "$SCRATCH/out" "$SCRATCH/safepoints"
}

# measure NAME COMMAND...: notes its seconds, its peak KiB and the JVM's longest pause in ms.
measure() {
	local name=$SCRATCH/$1 lines start
	shift
	lines=$(wc -l <"$SCRATCH/safepoints")
	start=$EPOCHREALTIME
	/usr/bin/time -f %M -a -o "$name.kib" "$@" >"$name.out" 2>"$name.err"
	calculate "$EPOCHREALTIME - $start" >>"$name.seconds"
	awk -v skip="$lines" 'NR > skip && $(NF - 1) > most { most = $(NF - 1) }
		END { print most / 1e6 }' "$SCRATCH/safepoints" >>"$name.pauses"
}

middle() {
	median <"$SCRATCH/$1"
}

longest_pause() {
	(cd "$SCRATCH" && sort -g "${@/%/.pauses}" | tail -1)
}

start_jvm $((OBJECTS / 10))
for ((run = 0; run < RUNS; run++)); do
	measure small smolder -e retained -o collapsed $JVM
done
stop_jvm

start_jvm $OBJECTS
for ((run = 0; run < RUNS; run++)); do
	measure idle sleep 1
	measure heap smolder -e heap -o collapsed $JVM
	measure retained smolder -e retained -o collapsed $JVM
	measure jcmd jcmd $JVM GC.class_histogram -all
done
objects=$(awk '$1 == "Total" { print $2 }' "$SCRATCH/jcmd.out")
jcmd $JVM GC.heap_dump "$SCRATCH/dump.hprof" >/dev/null
measure dump smolder convert "$SCRATCH/dump.hprof" -e retained -o collapsed
stop_jvm
# A reading that was refused would be fast.
for name in small retained dump; do grep -q Hoard.ORDERS "$SCRATCH/$name.out"; done

title="Heap of 30 million objects"
report "$title: longest pause from jcmd's histogram" "$(longest_pause jcmd)" ms
report "$title: longest pause while heap and retained are read" \
	"$(longest_pause heap retained)" ms '<=' "$(longest_pause idle)"
report "$title: time of heap" "$(middle heap.seconds)" s
report "$title: time of heap, against jcmd's histogram" \
	"$(ratio "$(middle heap.seconds)" "$(middle jcmd.seconds)")" x '<=' 1
report "$title: memory of heap" "$(calculate "$(middle heap.kib) / 1024")" MiB
report "$title: time of retained" "$(middle retained.seconds)" s
report "$title: time of retained, against 3 million objects" \
	"$(ratio "$(middle retained.seconds)" "$(middle small.seconds)")" x '<=' 12
report "$title: memory of retained, for each object" \
	"$(calculate "$(middle retained.kib) * 1024 / $objects")" B '<=' 60
report "$title: time of retained from a heap dump" "$(middle dump.seconds)" s
report "$title: memory of retained from a heap dump, for each object" \
	"$(calculate "$(middle dump.kib) * 1024 / $objects")" B '<=' 60
