# shellcheck shell=bash
# An agent beside a Tomcat under load. Source report.sh and cost.sh first.

# isolate SHELL...: starts the script anew in that shell, as the first process of a pid namespace,
# which is all that -a sees.
isolate() {
	(($$ == 1)) && return
	clean_up
	exec unshare -pf --mount-proc --kill-child "$@" "$0"
}

# tomcat_start SECONDS [JVM_OPTION...] sets TOMCAT and TOMCAT_URL.
tomcat_start() {
	: >"$SCRATCH/tomcat.log"
	java "${@:2}" -jar "$EXAMPLES/shop.jar" "$1" >"$SCRATCH/tomcat.log" &
	# shellcheck disable=SC2034
	TOMCAT=$!
	await Tomcat grep -qs ready "$SCRATCH/tomcat.log"
	TOMCAT_URL=$(awk '/^ready/ { print $2 }' "$SCRATCH/tomcat.log")
}

# steady_load SECONDS: 500 requests a second, in the background, however long each one takes.
steady_load() {
	cat >"$SCRATCH/steady.lua" <<-'END'
		local ffi = require "ffi"
		ffi.cdef "int clock_gettime(int clock, long *time);"
		local time, due = ffi.new "long[2]", 0
		function delay()
			ffi.C.clock_gettime(1, time)
			local now = tonumber(time[0]) * 1e3 + tonumber(time[1]) / 1e6
			due = math.max(due + 2, now - 200)
			return math.max(due - now, 0)
		end
	END
	wrk -t 1 -c 16 -d "$1" -s "$SCRATCH/steady.lua" "$TOMCAT_URL/catalog" >"$SCRATCH/wrk.log" &
}

# agent_start OPTION... sets AGENT and AGENT_URL. Its store is $STORE, or else $SCRATCH/store.
agent_start() {
	rm -f "$SCRATCH/agent.log"
	smolder agent --store "${STORE:-$SCRATCH/store}" --listen 127.0.0.1:0 "$@" 2>"$SCRATCH/agent.log" &
	AGENT=$!
	await 'the agent' grep -qs ^Recording "$SCRATCH/agent.log"
	# shellcheck disable=SC2034
	AGENT_URL=$(sed -n 's/^Web UI at //p' "$SCRATCH/agent.log")
}

agent_stop() {
	kill "$AGENT"
	wait "$AGENT"
}

# The agent, the keeper of its web process, and that.
agent_pids() {
	local keeper
	keeper=$(pgrep -P "$AGENT")
	echo "$AGENT" "$keeper" "$(pgrep -P "$keeper")"
}

# agent_total FUNCTION sums what it prints for each of them.
agent_total() {
	local pid
	for pid in $(agent_pids); do "$1" "$pid"; done | awk '{ sum += $1 } END { printf "%.6f\n", sum }'
}

# Needs bpf_stats.
bpf_seconds() {
	calculate "$(bpf_total "$1" prog run_time_ns) / 1e9"
}

# two_agents_start TARGET... starts an agent with `cpu` and one with the defaults, and sets AGENTS.
two_agents_start() {
	rm -rf "$SCRATCH"/store.*
	STORE=$SCRATCH/store.0 agent_start -e cpu "$@"
	AGENTS=("$AGENT")
	STORE=$SCRATCH/store.1 agent_start "$@"
	AGENTS+=("$AGENT")
}

# Prints the time, and then each agent's CPU time and BPF run time.
read_costs() {
	local costs=$EPOCHREALTIME
	for AGENT in "${AGENTS[@]}"; do
		costs+=" $(agent_total cpu_seconds) $(bpf_seconds "$AGENT")"
	done
	echo "$costs"
}

# report_costs LOAD [LIMIT_OF_CPU LIMIT_OF_DEFAULTS] measures the two agents, in percent of the
# machine. The warm-up covers what an agent does once, such as its first readings of memory.
report_costs() {
	local round
	sleep "${WARM_UP:-60}"
	read_costs >"$SCRATCH/costs"
	for ((round = 0; round < ${AGENT_ROUNDS:-3}; round++)); do
		sleep "${ROUND_SECONDS:-20}" # whole windows
		read_costs >>"$SCRATCH/costs"
	done
	shares 2 3 | report_rounds "Agent with cpu, $1" % ${2:+'<=' "$2"}
	shares 3 | report_rounds "Agent with cpu, $1: in BPF" %
	shares 4 5 | report_rounds "Agent with its defaults, $1" % ${3:+'<=' "$3"}
	shares 5 | report_rounds "Agent with its defaults, $1: in BPF" %
}

# shares COLUMN... prints what those columns of the costs have grown by in each round.
shares() {
	awk -v columns="$*" -v cpus="$(nproc)" '{
		sum = 0
		for (i = split(columns, column); i; i--) sum += $column[i]
		if (NR > 1) print (sum - last) / ($1 - time) / cpus * 100
		last = sum; time = $1
	}' "$SCRATCH/costs"
}

# two_agents_stop FRAME: an agent that records nothing costs nothing, so both must have the frame.
two_agents_stop() {
	local store
	for AGENT in "${AGENTS[@]}"; do agent_stop; done
	for store in "$SCRATCH"/store.*; do
		smolder query --store "$store" -o collapsed --from -30s >"$SCRATCH/last.folded"
		grep -q "$1" "$SCRATCH/last.folded"
	done
}
