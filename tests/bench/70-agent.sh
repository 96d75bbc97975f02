#!/bin/bash
# What the agent costs beside a Tomcat at 500 requests a second and 50 idle processes.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
isolate bpf_stats bash

WARM_UP=${WARM_UP:-20}
MEASURED=${MEASURED:-40} # whole windows

# steady_cost NAME LIMIT OPTION...
steady_cost() {
	local name=$1 limit=$2 own bpf
	agent_start "${@:3}"
	sleep "$WARM_UP"
	own=$(agent_total cpu_seconds) bpf=$(bpf_seconds "$AGENT")
	sleep "$MEASURED"
	own=$(calculate "($(agent_total cpu_seconds) - $own) * 100 / $MEASURED / $(nproc)")
	bpf=$(calculate "($(bpf_seconds "$AGENT") - $bpf) * 100 / $MEASURED / $(nproc)")
	report "Agent, $name: BPF run time, of $(nproc) CPUs" "$bpf" %
	report "Agent, $name: CPU time and BPF run time" "$(calculate "$own + $bpf")" % '<=' "$limit"
	report "Agent, $name: RSS of its processes and BPF maps" "$(agent_total memory_mb)" MB '<=' 50
	agent_stop
	smolder query --store "$SCRATCH/store" -o collapsed --from -30s >"$SCRATCH/last.folded"
	grep -q Shop.render "$SCRATCH/last.folded"
}

for _ in {1..50}; do sleep 600 & done
tomcat_start 600
wrk -t 1 -c 16 -d 15 "$TOMCAT_URL/catalog" >/dev/null
steady_load $((2 * (WARM_UP + MEASURED) + 4))
load=$!
steady_cost cpu 0.1 -e cpu
steady_cost 'cpu and wall' 0.3
wait $load
report 'Agent: the load on Tomcat' "$(awk '/^Requests/ { print $2 }' "$SCRATCH/wrk.log")" /s '>=' 490
