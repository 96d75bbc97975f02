#!/bin/bash
# Runs a fleet on one machine: two ClickHouse shards, a server, and three agents with a JVM each.
# Usage: demo-fleet.sh BUILD_FOLDER
set -euo pipefail

build=$1
lifetime_s=3600
if ((EUID != 0)); then
	echo "error: the agents load BPF programs, which needs root" >&2
	echo " hint: run \`sudo make demo-fleet\`" >&2
	exit 1
fi

# shellcheck source=scripts/fleet.sh
. "$(dirname "$0")/fleet.sh"
FLEET=$(mktemp -d)
clean_up() {
	trap '' INT TERM HUP
	jobs -p | xargs -r kill 2>/dev/null || :
	wait
	rm -rf "$FLEET"
	echo "Stopped, and removed its data."
}
trap clean_up EXIT
trap 'exit 0' INT TERM HUP

# start_host NAME VERSION JVM_OPTION...
start_host() {
	local log=$FLEET/$1.log
	OTEL_SERVICE_NAME=shop java "${@:3}" -cp "$build/examples/java" Shop $lifetime_s \
		>"$log" 2>&1 &
	local jvm=$!
	fleet_await $jvm "$log" grep -qs libjvm "/proc/$jvm/maps"
	"$build/smolder" agent $jvm --store "$FLEET/$1" --listen none --window 5s \
		--label host="$1" --label version="$2" --push "$SERVER_URL" 2>"$log.agent" &
	fleet_await $! "$log.agent" grep -qs ^Recording "$log.agent"
}

has_every_host() {
	"$build/smolder" query --store "$SERVER_URL" --top host >"$FLEET/hosts" 2>&1 &&
		(($(grep -c web- "$FLEET/hosts") == 3))
}

echo "Starting two ClickHouse shards and smolder serve"
fleet_start_nodes
fleet_serve "$build/smolder" serve
echo "Starting three JVMs, each with an agent. Version 2, on web-3, runs without a JIT compiler."
start_host web-1 1
start_host web-2 1
start_host web-3 2 -Xint
fleet_await $SERVER "$FLEET/serve.log" has_every_host

cat <<END

$(cat "$FLEET/hosts")

Open $SERVER_URL, or ask from another terminal:
  $build/smolder query --store $SERVER_URL --top method
  $build/smolder query --store $SERVER_URL --outliers
  $build/smolder query --store $SERVER_URL --compare version=1,2

Ctrl-C stops it all. It ends by itself in an hour.
END
sleep $lifetime_s &
wait $!
