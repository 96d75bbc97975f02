#!/bin/bash
# What reading memory costs, on a JVM that holds a gigabyte: once, and in the agent.
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
isolate bash

HELD_MB=${HELD_MB:-1000}
WARM_UP=${WARM_UP:-15}
MEASURED=${MEASURED:-120} # whole rounds of six windows

mkfifo "$SCRATCH/steps"
java -Xmx2g -Dgarbage=20 -cp "$EXAMPLES/java" Leaks map "$HELD_MB" <>"$SCRATCH/steps" >"$SCRATCH/java.log" &
jvm=$!
echo >"$SCRATCH/steps"
await 'the JVM' grep -qs leaked "$SCRATCH/java.log"

# cpu_ms COMMAND...
cpu_ms() {
	local TIMEFORMAT='%3U + %3S'
	calculate "($({ time "$@" >/dev/null 2>&1; } 2>&1)) * 1000"
}

report "rss: CPU time of one reading, with $HELD_MB MB of objects" "$(cpu_ms smolder -e rss $jvm)" ms
report 'rss: CPU time of reading its smaps instead' "$(cpu_ms cat /proc/$jvm/smaps)" ms

worker_seconds() {
	local comm
	comm=$(grep -lx smolder-levels /proc/"$AGENT"/task/*/comm)
	awk '{ printf "%.6f\n", $1 / 1e9 }' "${comm%comm}schedstat"
}

# steady_cost EVENTS LIMIT
steady_cost() {
	local before
	agent_start -e "$1"
	sleep "$WARM_UP"
	before=$(worker_seconds)
	sleep "$MEASURED"
	report "Agent, $1: CPU time of its thread for levels, of $(nproc) CPUs" \
		"$(calculate "($(worker_seconds) - $before) * 100 / $MEASURED / $(nproc)")" % '<=' "$2"
	report "Agent, $1: RSS of its processes and BPF maps" "$(agent_total memory_mb)" MB '<=' 50
	agent_stop
	smolder query --store "$SCRATCH/store" -e "${1##*,}" --from -30s | grep -q 'MiB\|GiB'
}

steady_cost cpu,rss 0.005
# The first reading falls into the warm-up, and the agent then waits until its budget has caught up.
steady_cost cpu,rss,heap 0.025
