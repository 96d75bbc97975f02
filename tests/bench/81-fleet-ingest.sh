#!/bin/bash
# The cost of ingest from 3,000 hosts in 20 services. The windows go as fast as they are taken, and CPU
# time is divided by the time that they cover. So the figures hold on a machine that cannot also play
# that many agents. FLEET_SECONDS is that time, and FLEET_HOSTS the number of hosts.
set -euo pipefail
# shellcheck source=tests/bench/fleet.sh
. "$(dirname "$0")/fleet.sh"

hosts=${FLEET_HOSTS:-3000}
rounds=$((${FLEET_SECONDS:-40} / 10))
export REPLICATED=1 FLEET_NO_WAIT=1

read_clocks() {
	cpu_seconds_of "$SERVER"
	cpu_seconds_of "${NODES[1]}" "${NODES[2]}"
	cpu_seconds_of "${NODES[3]}" "${NODES[4]}"
	cpu_seconds_of "$ZOOKEEPER"
}

# play URL FIRST_SECOND
play() {
	mapfile -t before < <(read_clocks)
	fleet-replay "$RECORDING" "$1" "$hosts" "$2" "$rounds" >>"$SCRATCH/sent"
	mapfile -t after < <(read_clocks)
}

cores() {
	calculate "(${after[$1]} - ${before[$1]}) / ($rounds * 10)"
}

record_tomcat
fleet_start_nodes
fleet_serve smolder serve
# The windows lie in the future, so that none is rolled up. The first round's new stacks count too.
first=$((EPOCHSECONDS / 600 * 600 + 3000))
play "$SERVER_URL" "$first"
report "ingest: CPU of the server for $hosts hosts" "$(cores 0)" cores '<=' 1

# A server that gets its windows more slowly makes more batches of them, each at a cost to ClickHouse.
read -r port _ <"$FLEET/ports"
play "clickhouse://127.0.0.1:$port/smolder" $((first + rounds * 10))
report "ingest: CPU of the first replicas of two shards" "$(cores 1)" cores
report "ingest: CPU of their second replicas" "$(cores 2)" cores
report "ingest: CPU of ZooKeeper" "$(cores 3)" cores
report_balance ingest "$(get "api/v1/top?from=@$first&idle" | jq -e .total)"
