#!/bin/bash
# Checks that an agent's memory and descriptors stay flat while processes come and go and a client
# polls. SOAK_MINUTES sets the length (default 30).
set -euo pipefail
# shellcheck source=tests/bench/report.sh
. "$(dirname "$0")/../bench/report.sh"
# shellcheck source=tests/bench/cost.sh
. "$ROOT/tests/bench/cost.sh"
# shellcheck source=tests/bench/agent.sh
. "$ROOT/tests/bench/agent.sh"
isolate bash

LENGTH=$((${SOAK_MINUTES:-30} * 60))

# Starts short processes, binaries that were never seen before, and now and then a JVM.
churn() {
	local round
	for ((round = 0; SECONDS < END; round++)); do
		for _ in {1..10}; do /bin/true; done
		cp "$EXAMPLES/burn" "$SCRATCH/job$round"
		OTEL_SERVICE_NAME=job$round "$SCRATCH/job$round" 0.06
		rm "$SCRATCH/job$round"
		((round % 30)) || java -cp "$EXAMPLES/java" Burn 0.5
		sleep 0.7
	done >/dev/null
}

poll() {
	local path
	while ((SECONDS < END)); do
		for path in metrics 'api/v1/timeline?from=-3m&by=service' 'api/v1/labels?from=-3m' \
			'api/v1/profile?from=-3m&format=html' 'api/v1/profile?from=-3m&event=wall'; do
			curl -fsS -o /dev/null "$AGENT_URL/$path"
		done
		sleep 2
	done
}

descriptors() {
	find "/proc/$1/fd" -mindepth 1 2>/dev/null | wc -l
}

# quarter NUMBER COLUMN: the median of that quarter of the readings.
quarter() {
	awk -v quarter="$1" -v column="$2" '$3 == quarter { print $column }' "$SCRATCH/readings" | median
}

agent_start --window 2s --roll-up-after 2m --retention 10m
tomcat_start $((LENGTH + 600))
END=$((SECONDS + LENGTH))
churn &
churner=$!
await 'a wall sample' curl -fs -o /dev/null "$AGENT_URL/api/v1/profile?event=wall"
poll &
poller=$!
while ((SECONDS < END)); do
	number=$((4 - (END - SECONDS - 1) * 4 / LENGTH))
	curl -fsS -o /dev/null "$TOMCAT_URL/order?[1-20]" >/dev/null
	echo "$(agent_total memory_mb) $(agent_total descriptors) $number" >>"$SCRATCH/readings"
	sleep "$(calculate "$LENGTH / 120")"
done
wait $churner
wait $poller
agent_stop
cat "$SCRATCH/agent.log"

# The first quarter fills the caches.
{
	for number in 1 2 3 4; do
		report "Quarter $number: RSS and BPF maps" "$(quarter $number 1)" MB
		report "Quarter $number: descriptors" "$(quarter $number 2)" ''
	done
	report 'Memory, quarter 4 over quarter 2' "$(ratio "$(quarter 4 1)" "$(quarter 2 1)")" x '<=' 1.1
	report_difference 'Descriptors, quarter 4 less quarter 2' "$(calculate "$(quarter 4 2) - $(quarter 2 2)")" '' '<=' 10
} | tee "$SCRATCH/rows"
! grep -qE 'MISSED|FAILED' "$SCRATCH/rows"
