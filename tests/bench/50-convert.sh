#!/bin/bash
# Converting beside FlameGraph's scripts ($FLAMEGRAPH, their folder) and jfrconv ($JFRCONV), and how
# time and memory grow with the number of samples.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
cd "$SCRATCH"

MEGABYTE=1000000

# 10 MB from a server with 5,000 methods. Call paths share their roots, some are hot, and the
# addresses differ from one sample to the next.
perf_text() {
	awk -v size=$((10 * MEGABYTE)) 'BEGIN {
		srand(1)
		for (path = 0; path < 1500; path++) {
			parent = int(rand() * path)
			shared = path ? int(rand() * depth[parent]) : 0
			depth[path] = shared + 5 + int(rand() * 30)
			for (i = 0; i < depth[path]; i++)
				method[path, i] = i < shared ? method[parent, i] : int(rand() * 5000)
		}
		for (n = 0; written < size; n++) {
			path = int(rand() ^ 2 * 1500)
			text = sprintf("worker-%d  4100/%d  [%03d] %.6f:   10101010 cpu-clock:pppH: \n",
				       n % 16, 4101 + n % 16, n % 8, 9000 + n / 800)
			for (i = depth[path]; i--;) {
				m = method[path, i]
				offset = int(rand() * 512)
				if (m % 10 == 0)
					text = text sprintf("\tffffffff81%06x tcp_step_%d+0x%x ([kernel.kallsyms])\n",
							    m * 512 + offset, m, offset)
				else if (m % 10 == 1)
					text = text sprintf("\t    7f31c1%06x Runtime%d::step+0x%x (/opt/jdk/lib/server/libjvm.so)\n",
							    m * 512 + offset, m, offset)
				else
					text = text sprintf("\t    7f31a9%06x Lorg/shop/order/Service%d;::handle%d+0x%x (/tmp/perf-4100.map)\n",
							    m * 512 + offset, m / 10, m % 10, offset)
			}
			print text
			written += length(text) + 1
		}
	}'
}

# repeat FILE TIMES
repeat() {
	for ((i = 0; i < $2; i++)); do cat "$1"; done
}

# grow NAME: chunks of NAME.jfr, repeated, make NAME-10.jfr of 10 MB and NAME-100.jfr.
grow() {
	repeat "$1.jfr" $((10 * MEGABYTE / $(stat -c %s "$1.jfr") + 1)) >"$1-10.jfr"
	repeat "$1-10.jfr" 10 >"$1-100.jfr"
}

# seconds ROUNDS COMMAND...
seconds() {
	for ((round = 0; round < $1; round++)); do
		local start=$EPOCHREALTIME
		"${@:2}" >log 2>&1 || { cat log >&2 && return 1; }
		calculate "$EPOCHREALTIME - $start"
	done | median
}

peak_kb() {
	/usr/bin/time -o peak -f %M "$@" 2>log && cat peak
}

total() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }' "$1"
}

# report_growth WHAT SMALL LARGE
report_growth() {
	local small large
	for output in out.svg out.collapsed; do
		small=$(seconds 5 smolder convert "$2" -f $output)
		large=$(seconds 5 smolder convert "$3" -f $output)
		report "Ten times the samples, $1 to ${output#*.}: time" "$(ratio "$large" "$small")" x '<=' 12
		small=$(peak_kb smolder convert "$2" -f $output)
		large=$(peak_kb smolder convert "$3" -f $output)
		report "Ten times the samples, $1 to ${output#*.}: memory" "$(ratio "$large" "$small")" x '<=' 2
	done
}

with_perl() {
	perl "$FLAMEGRAPH/stackcollapse-perf.pl" perf-100.txt | perl "$FLAMEGRAPH/flamegraph.pl" >theirs.svg
}

# report_jfr WHOSE FILE JFRCONV_OPTION SMOLDER_OPTION
report_jfr() {
	local ours theirs
	for format in collapsed html; do
		ours=$(seconds 3 smolder convert "$4" "$2" -f ours.$format)
		theirs=$(seconds 3 "$JFRCONV" "$3" "$2" theirs.$format)
		report "100 MB of $1 JFR to $format" "$ours" s
		report "100 MB of $1 JFR to $format: jfrconv / Smolder" "$(ratio "$theirs" "$ours")" x '>=' 3
	done
	[[ -s ours.collapsed && $(total ours.collapsed) == "$(total theirs.collapsed)" ]] ||
		{ echo "the two counted different samples in $2" >&2 && return 1; }
}

perf_text >perf-10.txt
repeat perf-10.txt 10 >perf-100.txt
ours=$(seconds 5 smolder convert perf-100.txt ours.svg)
report "100 MB of perf script to SVG" "$ours" s
if [[ -n ${FLAMEGRAPH-} ]]; then
	theirs=$(seconds 1 with_perl)
	report "100 MB of perf script to SVG: Perl / Smolder" "$(ratio "$theirs" "$ours")" x '>=' 25
else
	report_skipped "100 MB of perf script to SVG: Perl / Smolder" "FLAMEGRAPH is not set"
fi
report_growth "perf script" perf-10.txt perf-100.txt

seq -f 'main;shop/Old%.0f.run 1' 500000 >old.folded
seq -f 'main;shop/New%.0f.run 1' 500000 >new.folded
comparing=(smolder diff old.folded new.folded -f out.txt)
converting=(smolder convert old.folded new.folded -f out.txt)
report "A million distinct names, diff / convert: time" \
	"$(ratio "$(seconds 1 "${comparing[@]}")" "$(seconds 1 "${converting[@]}")")" x '<=' 2
report "A million distinct names, diff / convert: memory" \
	"$(ratio "$(peak_kb "${comparing[@]}")" "$(peak_kb "${converting[@]}")")" x '<=' 1.5

# The JDK's recording has much besides samples. async-profiler's has nothing else.
java -XX:StartFlightRecording=filename=jdk.jfr,settings=profile,jdk.ExecutionSample#period=1ms,jdk.NativeMethodSample#enabled=false \
	-cp "$EXAMPLES/java" Shop 8 >log
grow jdk
report_growth JFR jdk-10.jfr jdk-100.jfr
if [[ -z ${JFRCONV-} ]]; then
	report_skipped "100 MB of JFR: jfrconv / Smolder" "JFRCONV is not set"
	exit
fi
report_jfr "a JDK's" jdk-100.jfr --wall --cpu
library=$(dirname "$JFRCONV")/../lib/libasyncProfiler.so
java -agentpath:"$library"=start,event=cpu,interval=100us,file=profiler.jfr -cp "$EXAMPLES/java" Shop 8 >log 2>&1
grow profiler
report_jfr "async-profiler's" profiler-100.jfr --cpu --cpu
