#!/bin/bash
# 1,000 hosts in 20 services push to one server on two ClickHouse shards, on top of a stored hour.
# FLEET_SECONDS is the length of the replay, and FLEET_HOSTS the number of hosts.
set -euo pipefail
# shellcheck source=tests/bench/fleet.sh
. "$(dirname "$0")/fleet.sh"

hosts=${FLEET_HOSTS:-1000}
rounds=$((${FLEET_SECONDS:-300} / 10))
seed_rounds=3

# copy_windows SHARD TABLE COLUMNS_BEFORE COLUMNS_AFTER
copy_windows() {
	local copies=$((360 / seed_rounds - 1)) shift="(copy + 1) * ${seed_rounds}0000000000"
	fleet_sql "$1" "INSERT INTO smolder.$2
		SELECT toDate(toDateTime(intDiv(start_ns + $shift, 1000000000))), $3
			start_ns + $shift, cityHash64(window_id, copy), ${4//SHIFT/$shift}
		FROM smolder.$2 ARRAY JOIN range($copies) AS copy
		SETTINGS max_block_size = 1024, max_threads = 1" >&2
}

# Half a minute comes through the server, and ClickHouse repeats it until the hour is full.
load_hour() {
	fleet-replay "$RECORDING" "$SERVER_URL" "$hosts" "$hour_start" $seed_rounds >/dev/null
	local shard loaders=()
	for shard in 1 2; do
		{
			copy_windows $shard samples 'event, service,' 'series, count, weight, stack'
			copy_windows $shard totals 'event, service,' 'series, count, weight'
			copy_windows $shard windows '' 'end_ns + SHIFT, loss_causes, loss_counts, header'
			fleet_sql $shard "INSERT INTO smolder.arrivals
				SELECT day, start_ns - start_ns % 600000000000 AS bucket, count(), sum(window_id)
				FROM smolder.windows GROUP BY day, bucket" >&2
		} &
		loaders+=($!)
	done
	for shard in "${loaders[@]}"; do wait "$shard"; done
}

# rss_mb FIFTH: the median in that part of the replay, from 0 to 4.
rss_mb() {
	awk -v fifth="$1" -v lines="$(wc -l <"$SCRATCH/rss")" \
		'int(5 * (NR - 1) / lines) == fifth { print $2 / 1024 }' "$SCRATCH/rss" | median
}

# The hour's copies compress too well, so the replayed rows are weighed in tables of their own.
bytes_since() {
	local shard table
	for shard in 1 2; do
		for table in samples totals windows; do
			fleet_sql $shard "CREATE TABLE default.$table AS smolder.$table"
			fleet_sql $shard "INSERT INTO default.$table
				SELECT * FROM smolder.$table WHERE start_ns >= ${1}000000000"
		done
		fleet_sql $shard "SELECT sum(bytes_on_disk) FROM system.parts
			WHERE active AND database = 'default'"
	done | awk '{ sum += $1 } END { print sum }'
}

replay() {
	local first=$((EPOCHSECONDS / 10 * 10)) bytes server shards
	bytes=$(metric ingest_bytes_total)
	server=$(cpu_seconds_of "$SERVER") shards=$(cpu_seconds_of "${NODES[@]}")
	fleet-replay "$RECORDING" "$SERVER_URL" "$hosts" "$first" "$rounds" >"$SCRATCH/sent" &
	local player=$!
	while kill -0 $player 2>/dev/null; do
		grep VmRSS "/proc/$SERVER/status"
		sleep 0.5
	done >"$SCRATCH/rss"
	wait $player
	server=$(calculate "($(cpu_seconds_of "$SERVER") - $server) / ($rounds * 10)")
	shards=$(calculate "($(cpu_seconds_of "${NODES[@]}") - $shards) / ($rounds * 10)")
	bytes=$(calculate "$(metric ingest_bytes_total) - $bytes")

	local windows delay
	read -r windows _ delay <"$SCRATCH/sent"
	report "fleet: windows from $hosts hosts" "$windows" windows '>=' $((hosts * rounds))
	report_balance fleet "$(get "api/v1/top?from=@$first&idle" | jq -e .total)"
	report "fleet: longest wait for an acknowledgement" "$delay" s '<=' 10
	report "fleet: CPU of the server" "$server" cores '<=' 1
	report "fleet: CPU of ClickHouse, with the hour's merges" "$shards" cores
	report "fleet: RSS of the server" "$(rss_mb 4)" MB
	report "fleet: RSS in the last fifth against the second" \
		"$(ratio "$(rss_mb 4)" "$(rss_mb 1)")" x '<=' 1.2
	report "fleet: a window on the wire" "$(calculate "$bytes / $windows / 1024")" KiB
	report "fleet: a window in ClickHouse" \
		"$(calculate "$(bytes_since "$first") / $windows / 1024")" KiB
}

compare_queries() {
	local end=$((hour_start + 3600)) service own plain rows
	for service in service-{1..7}; do
		rows="smolder.samples_all FINAL WHERE event = 'cpu' AND service = '$service'
			AND start_ns >= ${hour_start}000000000 AND start_ns < ${end}000000000"
		own=$(seconds_for get \
			"api/v1/profile?format=svg&where=service=$service&from=@$hour_start&to=@$end")
		grep -q "${service/-/_}_main" "$SCRATCH/answer"
		plain=$(seconds_for fleet_sql 1 \
			"SELECT stack, sum(weight) FROM $rows GROUP BY stack FORMAT RowBinary")
		echo "$own $plain $(ratio "$own" "$plain")"
	done >"$SCRATCH/times"
	report "fleet: rows of a service's hour" "$(fleet_sql 1 "SELECT count() FROM $rows")" rows
	report "fleet: their stacks" "$(fleet_sql 1 "SELECT uniqExact(stack) FROM $rows")" stacks
	report "fleet: their flame graph" "$(cut -d' ' -f1 "$SCRATCH/times" | median)" s
	report "fleet: against a plain sum with FINAL" "$(cut -d' ' -f3 "$SCRATCH/times" | median)" x '<=' 3
}

record_tomcat
fleet_start_nodes
fleet_serve smolder serve
# The copies share the names of their originals, so the hour must lie within one day (UTC).
hour_start=$((((EPOCHSECONDS - 120) / 3600 - 1) * 3600))
load_hour
roll_up 3600
replay
compare_queries
