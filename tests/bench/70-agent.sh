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

for _ in {1..50}; do sleep 600 & done
tomcat_start 600
wrk -t 1 -c 16 -d 15 "$TOMCAT_URL/catalog" >/dev/null
steady_load 600
load=$!
two_agents_start -a
report_costs 'Tomcat and the whole host' 0.1 0.25
report "Agent's RSS and BPF maps, Tomcat and the whole host" "$(agent_total memory_mb)" MB '<=' 50
two_agents_stop Shop.render
kill -INT $load
wait $load
report 'Agent: the load on Tomcat' "$(awk '/^Requests/ { print $2 }' "$SCRATCH/wrk.log")" /s '>=' 490
