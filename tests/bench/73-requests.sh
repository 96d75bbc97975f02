#!/bin/bash
# What --requests adds to a Tomcat at full speed, as a share of Tomcat's own CPU time.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
[[ ${1-} == timed ]] || { clean_up && exec bpf_stats bash "$0" timed; }

LOAD_SECONDS=${LOAD_SECONDS:-4}

load() {
	wrk -t 1 -c 16 -d "$1" "$TOMCAT_URL/catalog" | awk '/requests in/ { print $1 }'
}

# measure OPTION... sets IN_BPF, IN_AGENT and IN_TOMCAT to microseconds for each request, and
# SOCKET_PROGRAMS to how many of the agent's programs are for sockets. BPF runs in Tomcat's threads.
# wrk's rate moves by more from run to run than is to be measured, so the kernel times the programs.
measure() {
	local bpf agent tomcat requests id
	agent_start "$@" "$TOMCAT"
	load 1 >/dev/null
	bpf=$(bpf_seconds "$AGENT") agent=$(cpu_seconds "$AGENT") tomcat=$(cpu_seconds "$TOMCAT")
	requests=$(load "$LOAD_SECONDS")
	IN_BPF=$(calculate "($(bpf_seconds "$AGENT") - $bpf) * 1e6 / $requests")
	IN_AGENT=$(calculate "($(cpu_seconds "$AGENT") - $agent) * 1e6 / $requests")
	IN_TOMCAT=$(calculate "($(cpu_seconds "$TOMCAT") - $tomcat) * 1e6 / $requests")
	SOCKET_PROGRAMS=$(awk '/^prog_id:/ { print $2 }' /proc/"$AGENT"/fdinfo/* | sort -u |
		while read -r id; do bpftool prog show id "$id"; done |
		awk '/name on_(socket|system_call)/ { count++ } END { print count + 0 }')
	agent_stop
}

tomcat_start 120
load $((3 * LOAD_SECONDS)) >/dev/null
for ((round = 0; round < ${REQUEST_ROUNDS:-3}; round++)); do
	measure -e cpu,wall
	bpf=$IN_BPF agent=$IN_AGENT tomcat=$IN_TOMCAT when_off=$SOCKET_PROGRAMS
	measure -e cpu,wall --requests
	((SOCKET_PROGRAMS)) || { echo "--requests has loaded no program for sockets" >&2 && exit 1; }
	added=$(calculate "$IN_BPF - $bpf")
	echo "$tomcat $added $(calculate "100 * $added / $tomcat") $(calculate "$IN_AGENT - $agent")" \
		>>"$SCRATCH/rounds"
done
column() { cut -d ' ' -f "$1" "$SCRATCH/rounds" | median; }
report 'Requests: Tomcat, for each request' "$(column 1)" us
report 'Requests: added in Tomcat, for each request' "$(column 2)" us
report 'Requests: added in Tomcat / Tomcat' "$(column 3)" % '<=' 2
report 'Requests: added in the agent, for each request' "$(column 4)" us
report 'Requests: programs on sockets when it is off' "$when_off" programs '<=' 0
