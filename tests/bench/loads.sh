# shellcheck shell=bash
# Loads that look like production. Source report.sh and cost.sh first. Each runs in the background
# for LOAD_SECONDS at most, and is warm when its function returns.

LOAD_SECONDS=1200

# orders_start THREADS PAUSE_MS starts a JVM that runs the H2 database, and sets JVM.
orders_start() {
	local log
	log=$(mktemp -p "$SCRATCH")
	java -Xmx256m -cp "$EXAMPLES/java:/usr/share/java/h2.jar" Orders $LOAD_SECONDS "$@" >"$log" &
	JVM=$!
	await H2 grep -q "$( (($2)) && echo ready || echo warm)" "$log"
}

# The JVM keeps every core busy.
busy_jvm_start() {
	orders_start "$(nproc)" 0
}

# light_jvms_start COUNT adds JVMs that each run a query ten times a second, and lists them in JVMS.
light_jvms_start() {
	for _ in $(seq "$1"); do
		orders_start 1 100
		JVMS+=("$JVM")
	done
}

# crowd_start IDLE BUSY starts a JVM with so many threads, and sets JVM.
crowd_start() {
	java -cp "$EXAMPLES/java" Crowd "$1" "$2" $LOAD_SECONDS >"$SCRATCH/crowd.log" &
	# shellcheck disable=SC2034
	JVM=$!
	await 'the threads' grep -qs ready "$SCRATCH/crowd.log"
}

# Starts 200 processes a second, and sets SPAWNER. $SCRATCH/spawned has the rate that it reaches.
short_processes_start() {
	mkfifo "$SCRATCH/never"
	(
		began=${EPOCHREALTIME/./}
		for ((count = 0; count < 200 * LOAD_SECONDS; count++)); do
			passed_us=$((${EPOCHREALTIME/./} - began + 1))
			((count * 5000 < passed_us)) || read -rt 0.005 <>"$SCRATCH/never" || :
			/bin/true &
			((count % 200)) || { wait && echo $((count * 1000000 / passed_us)) >"$SCRATCH/spawned"; }
		done
	) &
	# shellcheck disable=SC2034
	SPAWNER=$!
}

# stop PID...
stop() {
	kill "$@"
	wait "$@" || :
}
