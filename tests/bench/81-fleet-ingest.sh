#!/bin/bash
# 3,000 hosts in 20 services push to one server, on two ClickHouse shards of two replicas. The windows
# go as fast as they are taken, and CPU time is divided by the time that they cover. So the figures
# hold on a machine that cannot also play that many agents.
# FLEET_SECONDS is the time that the windows cover, and FLEET_HOSTS the number of hosts.
set -euo pipefail
# shellcheck source=tests/bench/fleet.sh
. "$(dirname "$0")/fleet.sh"

hosts=${FLEET_HOSTS:-3000}
rounds=$((${FLEET_SECONDS:-40} / 10))
export REPLICATED=1

read_clocks() {
	cpu_seconds_of "$SERVER"
	cpu_seconds_of "${NODES[1]}" "${NODES[2]}"
	cpu_seconds_of "${NODES[3]}" "${NODES[4]}"
	cpu_seconds_of "$ZOOKEEPER"
}

cores() {
	calculate "(${after[$1]} - ${before[$1]}) / ($rounds * 10)"
}

record_tomcat
fleet_start_nodes
fleet_serve smolder serve
# The windows lie ahead of the roll-ups for as long as this runs, and the replay does not wait for
# them. The first round stores most of the day's stacks.
first=$((EPOCHSECONDS / 600 * 600 + 3000))
FLEET_NO_WAIT=1 fleet-replay "$RECORDING" "$SERVER_URL" "$hosts" "$first" 1 >/dev/null
mapfile -t before < <(read_clocks)
FLEET_NO_WAIT=1 fleet-replay "$RECORDING" "$SERVER_URL" "$hosts" $((first + 10)) "$rounds" >"$SCRATCH/sent"
mapfile -t after < <(read_clocks)

read -r windows sent_ns _ <"$SCRATCH/sent"
stored_ns=$(get "api/v1/top?from=@$((first + 10))&idle" | jq -e .total)
report "ingest: windows from $hosts hosts" "$windows" windows '>=' $((hosts * rounds))
report "ingest: CPU time lost or counted twice" \
	$((sent_ns > stored_ns ? sent_ns - stored_ns : stored_ns - sent_ns)) ns '<=' 0
report "ingest: CPU of the server" "$(cores 0)" cores '<=' 1
report "ingest: CPU of the first replicas" "$(cores 1)" cores
report "ingest: CPU of the server and the first replicas" "$(calculate "$(cores 0) + $(cores 1)")" cores '<=' 1
report "ingest: CPU of the second replicas" "$(cores 2)" cores
report "ingest: CPU of ZooKeeper" "$(cores 3)" cores
