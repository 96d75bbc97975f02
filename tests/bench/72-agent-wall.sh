#!/bin/bash
# What the agent's `wall` adds to a Tomcat at full speed, beside bcc's offcputime.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
# No pid namespace: offcputime knows only the machine's own pids.
[[ ${1-} == timed ]] || { clean_up && exec bpf_stats bash "$0" timed; }

# Sets PER_REQUEST to the microseconds that a tool spends, in BPF and in its own process, for each
# request. wrk's rate moves by several percent from run to run, far more than is to be measured.
cost_per_request() {
	local before requests
	before=$(calculate "$(cpu_seconds "$1") + $(bpf_seconds "$1")")
	requests=$(wrk -t 1 -c 16 -d 10 "$TOMCAT_URL/catalog" | awk '/requests in/ { print $1 }')
	PER_REQUEST=$(calculate "($(cpu_seconds "$1") + $(bpf_seconds "$1") - $before) * 1e6 / $requests")
}

agent_cost_per_request() {
	agent_start "$@" "$TOMCAT"
	wrk -t 1 -c 16 -d 10 "$TOMCAT_URL/catalog" >/dev/null
	cost_per_request "$AGENT"
	agent_stop
}

# compare WHAT JVM_OPTION [LIMIT]. The machine's speed drifts, so the tools take turns.
compare() {
	local without ours
	tomcat_start 600 "$2"
	wrk -t 1 -c 16 -d 15 "$TOMCAT_URL/catalog" >/dev/null
	for _ in 1 2 3; do
		agent_cost_per_request -e cpu
		without=$PER_REQUEST
		agent_cost_per_request -e cpu,wall
		ours=$(calculate "$PER_REQUEST - $without")
		offcputime -p "$TOMCAT" >/dev/null 2>&1 &
		await offcputime sh -c "ls -l /proc/$!/fd 2>&1 | grep -q bpf.link"
		cost_per_request $!
		kill $!
		wait $! || :
		echo "$ours $PER_REQUEST $(ratio "$ours" "$PER_REQUEST")"
	done >"$SCRATCH/rounds"
	kill "$TOMCAT"
	wait "$TOMCAT" || :
	cut -d ' ' -f 1 "$SCRATCH/rounds" | report_rounds "$1: wall, for each request" us
	cut -d ' ' -f 2 "$SCRATCH/rounds" | report_rounds "$1: offcputime, for each request" us
	cut -d ' ' -f 3 "$SCRATCH/rounds" | report_rounds "$1: wall / offcputime" x ${3:+'<=' "$3"}
}

# offcputime gets Java stacks only from a JVM that keeps frame pointers.
compare 'Unthrottled Tomcat with frame pointers' -XX:+PreserveFramePointer 0.1
compare 'Unthrottled Tomcat without them' -XX:-PreserveFramePointer
