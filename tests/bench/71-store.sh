#!/bin/bash
# A day of a Tomcat's windows in the store, beside the same windows as gzipped pprof files.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
isolate bash

seconds_of() {
	local start=$EPOCHREALTIME
	"$@" >&2 || return
	calculate "$EPOCHREALTIME - $start"
}

megabytes_in() {
	find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum / 1e6 }'
}

# As many samples as an hour has at 19 Hz.
tomcat_start 120
wrk -t 1 -c 16 -d 8 "$TOMCAT_URL/catalog" >/dev/null
steady_load 16
agent_start -F 4999
sleep 14
agent_stop
kill "$TOMCAT"
cd "$SCRATCH"
smolder query --store store -e cpu,wall -f recording.pb.gz
mkdir files
simulate_day recording.pb.gz day files

report 'A day: the store' "$(megabytes_in day)" MB
report 'A day: gzipped pprof files' "$(megabytes_in files)" MB
report 'A day: store / files' "$(ratio "$(megabytes_in day)" "$(megabytes_in files)")" x '<=' 0.2

# Both give the same profile, but that pprof forgets which frames are the kernel's.
MERGE=(go tool pprof -proto -symbolize=none -output theirs.pb.gz)
"${MERGE[@]}" files/00??.pb.gz
for event in cpu wall; do
	smolder query --store day --to +1000s -e $event -f ours.pb.gz
	for side in ours theirs; do
		smolder convert -e $event $side.pb.gz -o collapsed | sed 's/_\[k]//g' | sort >$side.folded
	done
	[[ -s ours.folded ]]
	cmp ours.folded theirs.folded
done

# It takes minutes, so it is cut off: its time and the ratio are then lower bounds.
merge_for_a_minute() {
	timeout 60 "${MERGE[@]}" files/* || (($? == 124))
}

ours=$(for _ in 1 2 3; do seconds_of smolder query --store day -e cpu,wall -f ours.pb.gz; done | median)
theirs=$(seconds_of merge_for_a_minute)
report 'A day: smolder query' "$ours" s
report 'A day: go tool pprof, cut off at 60 s' "$theirs" s
report 'A day: go tool pprof / smolder query, at least' "$(ratio "$theirs" "$ours")" x '>=' 10
