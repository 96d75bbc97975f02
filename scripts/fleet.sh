# shellcheck shell=bash
# Sourced to start a throw-away fleet on loopback, as background jobs, with its files in $FLEET.

export no_proxy='*'

# fleet_await JOB LOG COMMAND... waits until the command succeeds. Fails if the job ends first.
fleet_await() {
	until "${@:3}"; do
		kill -0 "$1" 2>/dev/null || { cat "$2" >&2 && return 1; }
		sleep 0.1
	done
}

# fleet_sql SHARD STATEMENT
fleet_sql() {
	local port
	[[ -s $FLEET/ports ]] && read -r port _ <"$FLEET/ports" &&
		curl -s --fail-with-body --data-binary "$2" "127.0.0.$1:$port"
}

# fleet_start SERVE_COMMAND... sets SHARDS and SERVER to the process ids, and SERVER_URL.
fleet_start() {
	local shard port
	for shard in 1 2; do
		"$(dirname "${BASH_SOURCE[0]}")/clickhouse-shard.sh" "$FLEET" $shard \
			>"$FLEET/shard-$shard.log" 2>&1 &
		SHARDS[shard]=$!
	done
	for shard in 1 2; do
		fleet_await "${SHARDS[shard]}" "$FLEET/shard-$shard.log" \
			fleet_sql $shard 'SELECT 1' >/dev/null
	done
	read -r port _ <"$FLEET/ports"
	"$@" --store "clickhouse://127.0.0.1:$port/smolder" --cluster fleet --listen 127.0.0.1:0 \
		2>"$FLEET/serve.log" &
	SERVER=$!
	fleet_await $SERVER "$FLEET/serve.log" grep -qs '^Serving at' "$FLEET/serve.log"
	# shellcheck disable=SC2034 # for the caller
	SERVER_URL=$(sed -n 's/^Serving at //p' "$FLEET/serve.log")
}
