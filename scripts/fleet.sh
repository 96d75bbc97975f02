# shellcheck shell=bash
# Scripts source this file to start a throw-away fleet on loopback, as background jobs. The fleet's
# files go into the folder $FLEET.

export no_proxy='*'

# fleet_await JOB LOG COMMAND... waits until the command succeeds. Fails if the job ends first.
fleet_await() {
	until "${@:3}"; do
		kill -0 "$1" 2>/dev/null || { cat "$2" >&2 && return 1; }
		sleep 0.1
	done
}

# fleet_sql NODE STATEMENT
fleet_sql() {
	local port
	[[ -s $FLEET/ports ]] && read -r port _ <"$FLEET/ports" &&
		curl -s --fail-with-body --data-binary "$2" "127.0.0.$1:$port"
}

# fleet_start_nodes starts two ClickHouse nodes, and sets NODES to their process ids. With
# REPLICATED=1 it starts four nodes and a ZooKeeper, whose process id goes into ZOOKEEPER.
fleet_start_nodes() {
	local script node nodes=(1 2 ${REPLICATED:+3 4})
	script=$(dirname "${BASH_SOURCE[0]}")/clickhouse-node.sh
	if [[ -n ${REPLICATED-} ]]; then
		"$script" "$FLEET" zookeeper >"$FLEET/zookeeper.log" 2>&1 &
		ZOOKEEPER=$!
	fi
	for node in "${nodes[@]}"; do
		"$script" "$FLEET" "$node" >"$FLEET/node-$node.log" 2>&1 &
		NODES[node]=$!
	done
	for node in "${nodes[@]}"; do
		fleet_await "${NODES[node]}" "$FLEET/node-$node.log" fleet_sql "$node" 'SELECT 1' >/dev/null
	done
	[[ -z ${REPLICATED-} ]] || fleet_await "$ZOOKEEPER" "$FLEET/zookeeper.log" \
		fleet_sql 1 "SELECT name FROM system.zookeeper WHERE path = '/'" >/dev/null
}

# fleet_serve SERVE_COMMAND... starts a server, and sets SERVER to its process id and SERVER_URL.
fleet_serve() {
	local port
	read -r port _ <"$FLEET/ports"
	: >"$FLEET/serve.log"
	"$@" --store "clickhouse://127.0.0.1:$port/smolder" --cluster fleet --listen 127.0.0.1:0 \
		2>"$FLEET/serve.log" &
	SERVER=$!
	fleet_await $SERVER "$FLEET/serve.log" grep -qs '^Serving at' "$FLEET/serve.log"
	# shellcheck disable=SC2034 # for the caller
	SERVER_URL=$(sed -n 's/^Serving at //p' "$FLEET/serve.log")
}
