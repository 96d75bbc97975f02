# shellcheck shell=bash
# Sourced by the benchmarks of the fleet. FLEET_RECORDING may name an agent's recording of cpu and wall,
# for the simulated hosts to draw from in place of a new one of Tomcat.
# shellcheck source=tests/bench/report.sh
. "$(dirname "${BASH_SOURCE[0]}")/report.sh"
# shellcheck source=scripts/fleet.sh
. "$ROOT/scripts/fleet.sh"

FLEET=$SCRATCH
RECORDING=${FLEET_RECORDING:-$SCRATCH/recording.pb.gz}

record_tomcat() {
	[[ ! -s $RECORDING ]] || return 0
	java -jar "$EXAMPLES/shop.jar" 180 >"$SCRATCH/tomcat.log" 2>&1 &
	local tomcat=$! url
	fleet_await $tomcat "$SCRATCH/tomcat.log" grep -qs ^ready "$SCRATCH/tomcat.log"
	url=$(sed -n 's/^ready //p' "$SCRATCH/tomcat.log")
	wrk -t1 -c8 -d5 "$url/catalog" >/dev/null
	smolder agent $tomcat -F 999 --max-cpu 100 --store "$SCRATCH/agent" --listen none \
		2>"$SCRATCH/agent.log" &
	local agent=$!
	fleet_await $agent "$SCRATCH/agent.log" grep -qs ^Recording "$SCRATCH/agent.log"
	wrk -t1 -c8 -d10 "$url/catalog" >/dev/null
	kill $agent $tomcat
	wait $agent $tomcat || :
	smolder query --store "$SCRATCH/agent" -e cpu,wall -f "$RECORDING"
}

cpu_seconds_of() {
	local pid
	for pid; do cat "/proc/$pid/stat"; done |
		awk -v hz="$(getconf CLK_TCK)" '{ sub(/.*\) /, ""); sum += $12 + $13 } END { print sum / hz }'
}

get() {
	curl -sS --fail-with-body "$SERVER_URL/$1"
}

metric() {
	get metrics | awk -v name="smolder_$1" '$1 == name { print $2 }'
}

seconds_for() {
	local start=$EPOCHREALTIME
	"$@" >"$SCRATCH/answer" || return
	calculate "$EPOCHREALTIME - $start"
}

# is_rolled_up SPAN_SECONDS
is_rolled_up() {
	local shard
	for shard in 1 2; do
		[[ $(fleet_sql $shard "SELECT count() FROM (SELECT sum(fingerprint) AS whole
			FROM smolder.arrivals GROUP BY intDiv(start_ns, ${1}000000000))
			WHERE whole NOT IN (SELECT fingerprint FROM smolder.roll_ups WHERE span_s = $1)") == 0 ]] ||
			{ sleep 1 && return 1; }
	done
}

# roll_up SPAN_SECONDS starts the server anew, and waits until it has rolled up all windows that far.
# It first drops what the old server has rolled up while the windows were still coming.
roll_up() {
	local shard table
	kill "$SERVER"
	wait "$SERVER"
	for shard in 1 2; do
		for table in roll_ups rolled_{samples,totals,windows} service_samples; do
			fleet_sql $shard "TRUNCATE TABLE smolder.$table" >&2
		done
	done
	fleet_serve smolder serve --retention 40d
	fleet_await "$SERVER" "$FLEET/serve.log" is_rolled_up "$1"
}

# report_balance NAME STORED_NS compares with the CPU time that fleet-replay has noted in $SCRATCH/sent.
report_balance() {
	local ns excess=$2
	while read -r _ ns _; do excess=$((excess - ns)); done <"$SCRATCH/sent"
	report "$1: CPU time lost or counted twice" "${excess#-}" ns '<=' 0
}
