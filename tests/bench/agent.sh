# shellcheck shell=bash
# An agent beside a Tomcat under load. Source report.sh and cost.sh first.

# isolate SHELL...: starts the script anew in that shell, as the first process of a pid namespace,
# which is all that -a sees.
isolate() {
	(($$ == 1)) && return
	clean_up
	exec unshare -pf --mount-proc --kill-child "$@" "$0"
}

# Sets TOMCAT and TOMCAT_URL.
tomcat_start() {
	java -jar "$EXAMPLES/shop.jar" "$1" >"$SCRATCH/tomcat.log" &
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

# agent_start OPTION... sets AGENT and AGENT_URL. Its store is $SCRATCH/store.
agent_start() {
	: >"$SCRATCH/agent.log"
	smolder agent --store "$SCRATCH/store" --listen 127.0.0.1:0 "$@" 2>"$SCRATCH/agent.log" &
	AGENT=$!
	await 'the agent' grep -q ^Recording "$SCRATCH/agent.log"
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
