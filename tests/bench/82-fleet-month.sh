#!/bin/bash
# A service's flame graph over 30 days against one hour, on two ClickHouse shards. Every sample comes
# through the server, which rolls it up. Around the ends of the ranges the hosts send windows of ten
# seconds. In between they send an hour's or a day's samples as one window, which gives the same
# roll-ups. FLEET_HOSTS is the number of hosts; more of them would only slow both queries alike.
set -euo pipefail
# shellcheck source=tests/bench/fleet.sh
. "$(dirname "$0")/fleet.sh"

hosts=${FLEET_HOSTS:-8}
minute=60 hour=3600 day=86400
last_day=$(((EPOCHSECONDS / day - 2) * day))
first_day=$((last_day - 30 * day))

# send FROM TO WINDOW_SECONDS
send() {
	fleet-replay "$RECORDING" "$SERVER_URL" "$hosts" "$1" $((($2 - $1) / $3)) 1 "$3" >>"$SCRATCH/sent"
}

# kib_of_a_bucket SPAN_SECONDS TIME: what a host takes in the bucket that holds this time.
kib_of_a_bucket() {
	local shard table
	for shard in 1 2; do
		for table in rolled_{samples,totals,windows} service_samples; do
			fleet_sql $shard "CREATE TABLE default.${table}_$1 AS smolder.$table"
			fleet_sql $shard "INSERT INTO default.${table}_$1 SELECT * FROM smolder.$table
				WHERE span_s = $1 AND intDiv(start_ns, $1 * 1000000000) = intDiv($2, $1)"
		done
		fleet_sql $shard "SELECT sum(bytes_on_disk) FROM system.parts
			WHERE active AND database = 'default' AND table LIKE '%\\\\_$1'"
	done | awk -v hosts="$hosts" '{ sum += $1 } END { print sum / hosts / 1024 }'
}

graph() {
	seconds_for get "api/v1/profile?format=svg&where=service=service-0&from=@$1&to=@$2"
	grep -q service_0_main "$SCRATCH/answer"
}

# compare WHAT MONTH_END HOUR_END
compare() {
	local long short
	for _ in {1..9}; do
		long=$(graph $(($2 - 30 * day)) "$2")
		short=$(graph $(($3 - hour)) "$3")
		echo "$long $short $(ratio "$long" "$short")"
	done >"$SCRATCH/times"
	report "month: flame graph of 30 days $1" "$(cut -d' ' -f1 "$SCRATCH/times" | median)" s
	report "month: of one hour $1" "$(cut -d' ' -f2 "$SCRATCH/times" | median)" s
	report "month: 30 days against one hour $1" "$(cut -d' ' -f3 "$SCRATCH/times" | median)" x '<=' 2
}

record_tomcat
fleet_start_nodes
fleet_serve smolder serve --retention 40d
eleven=$((last_day + 11 * hour))
send $eleven $((eleven + 100 * minute)) 10
before=$(cpu_seconds_of "${NODES[@]}")
roll_up $day
report "month: CPU of rolling up, for 1,000 hosts" \
	"$(calculate "($(cpu_seconds_of "${NODES[@]}") - $before) / (100 * $minute) / $hosts * 1000")" cores

send $((first_day + 12 * hour + 30 * minute)) $((first_day + 12 * hour + 40 * minute)) 10
send $((first_day + 12 * hour + 40 * minute)) $((first_day + 13 * hour)) $((10 * minute))
send $first_day $((first_day + 12 * hour)) $((12 * hour))
send $((first_day + 13 * hour)) $((first_day + day)) $hour
send $((first_day + day)) $last_day $day
send $last_day $eleven $hour
roll_up $day

stored_ns=0
while read -r ns; do stored_ns=$((stored_ns + ns)); done < <(
	get "api/v1/profile?format=collapsed&total&idle" | awk '{ print $NF }')
report_balance month $stored_ns
report "month: a host's ten minutes in ClickHouse" "$(kib_of_a_bucket 600 $eleven)" KiB
report "month: its hour" "$(kib_of_a_bucket $hour $eleven)" KiB
report "month: its day" "$(kib_of_a_bucket $day $((last_day - day)))" KiB
compare "up to 12:35" $((eleven + 95 * minute)) $((eleven + 95 * minute))
compare "of whole buckets" $last_day $((eleven + hour))
