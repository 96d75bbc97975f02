#!/bin/bash
# What the agent costs for a JVM that keeps every core busy, alone and beside short processes.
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

busy_jvm_start
two_agents_start "$JVM"
report_costs 'busy H2' 0.07 0.25
report "Agent's RSS and BPF maps, one JVM" "$(agent_total memory_mb)" MB '<=' 40
short_processes_start
WARM_UP=10 report_costs 'busy H2 and 200 processes a second' 0.07 0.25
report 'Agent: the short processes' "$(<"$SCRATCH/spawned")" /s '>=' 190
two_agents_stop Orders.report
stop "$JVM"

# The kernel counts a switch each time that a thread has gone to sleep.
sleeps() {
	cat /proc/"$1"/task/*/status | awk '/^voluntary_ctxt_switches/ { sum += $2 } END { print sum }'
}

sleep 600 &
agent_start $!
sleep 5
before=$(agent_total sleeps)
sleep 20
report "Agent's wake-ups, for a sleeping target beside those processes" \
	"$(calculate "($(agent_total sleeps) - $before) / 20")" /s '<=' 10
agent_stop
