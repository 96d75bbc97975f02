#!/bin/bash
# What the agent costs for 20 JVMs, and for a JVM with 5,000 threads.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
# shellcheck source=tests/bench/loads.sh
. "$ROOT/tests/bench/loads.sh"
isolate bpf_stats bash

light_jvms_start 1
agent_start --name java
sleep 30
one_mb=$(agent_total memory_mb)
agent_stop

light_jvms_start 19
two_agents_start --name java
report_costs '20 JVMs' 0.1 0.25
report "Agent's RSS and BPF maps, each further JVM" \
	"$(calculate "($(agent_total memory_mb) - $one_mb) / 19")" MB '<=' 2
two_agents_stop Orders.report
stop "${JVMS[@]}"

crowd_start 5000 "$(nproc)"
two_agents_start "$JVM"
report_costs '5,000 threads' 0.1 0.25
report "Agent's RSS and BPF maps, 5,000 threads" "$(agent_total memory_mb)" MB
two_agents_stop Crowd.toil
