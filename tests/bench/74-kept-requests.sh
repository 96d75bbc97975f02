#!/bin/bash
# What a new trace id on every request does to the agent's memory and store. Three agents watch two
# Tomcats under the same load at the same time, and only one Tomcat starts traces.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
isolate bash

WARM_UP=${WARM_UP:-90}
MEASURED=${MEASURED:-180}
declare -A servers agents

# serve NAME OPTION... starts a Tomcat and its load.
serve() {
	java -Xmx256m -XX:TieredStopAtLevel=1 -jar "$EXAMPLES/checkout.jar" tomcat --fault=backend \
		--seconds=$((WARM_UP + MEASURED + 1800)) "${@:2}" >"$SCRATCH/$1.out" &
	servers[$1]=$!
	await Tomcat grep -qs ready "$SCRATCH/$1.out"
	java -Xmx64m -XX:TieredStopAtLevel=1 -cp "$EXAMPLES/checkout.jar" Load \
		"$(awk '/^ready/ { print $2 }' "$SCRATCH/$1.out")" 100000000 8 >/dev/null 2>&1 &
}

# watch NAME SERVER OPTION... starts an agent, whose store is $SCRATCH/NAME.
watch() {
	smolder agent --store "$SCRATCH/$1" --listen none "${@:3}" "${servers[$2]}" \
		2>"$SCRATCH/$1.log" &
	agents[$1]=$!
	await 'the agent' grep -qs ^Recording "$SCRATCH/$1.log"
}

# The file grows by whole pages, which is too coarse for a few minutes.
stored_bytes() {
	sqlite3 -readonly "$SCRATCH/$1/smolder.db" "SELECT
		(SELECT total(length(tallies)) FROM windows) +
		(SELECT total(length(tags)) + total(length(stacks)) FROM dictionary_parts)"
}

# The mean over one window, in which the requests' rows come and go.
window_memory_mb() {
	local maps
	maps=$(bpf_total "${agents[$1]}" map memlock)
	for _ in {1..10}; do
		awk '/^VmRSS/ { print $2 * 1024 }' "/proc/${agents[$1]}/status"
		sleep 1
	done | awk -v maps="$maps" '{ sum += $1 } END { print (sum / NR + maps) / 1e6 }'
}

serve plain
serve traced --traces
watch default plain
watch requests plain --requests
watch traces traced --requests
sleep $((WARM_UP - 10))
memory=$(window_memory_mb traces)
# Windows end on round times, so each store then gains the same number of them.
sleep $((15 - EPOCHSECONDS % 10))
declare -A grown
for name in "${!agents[@]}"; do grown[$name]=$(stored_bytes "$name"); done
from=$((EPOCHSECONDS / 10 * 10))
sleep $((MEASURED - 10))
later=$(window_memory_mb traces)
for name in "${!agents[@]}"; do
	grown[$name]=$(calculate "$(stored_bytes "$name") - ${grown[$name]}")
done
windows=$((EPOCHSECONDS / 10 - from / 10))

smolder query --store "$SCRATCH/traces" -e wall --from "@$from" >"$SCRATCH/report"
grep -q ' trace_id=' "$SCRATCH/report"
report 'Kept requests: trace ids while it measured' \
	"$(awk '/^[0-9,]+ requests, / { gsub(",", ""); print $1 }' "$SCRATCH/report")" ids
report 'Kept requests: RSS and BPF maps' "$later" MB
report 'Kept requests: that at the end / at the start' "$(ratio "$later" "$memory")" x '<=' 1.05
report 'Kept requests: stored for each window' "$(calculate "${grown[traces]} / $windows")" B
report 'Kept requests: store with trace ids / without' \
	"$(ratio "${grown[traces]}" "${grown[requests]}")" x '<=' 1.5
report 'Kept requests: store with both / without --requests and trace ids' \
	"$(ratio "${grown[traces]}" "${grown[default]}")" x
