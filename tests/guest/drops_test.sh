#!/bin/bash
# Tests the samples that the kernel drops by itself: all samples of a CPU that has been offline, and
# samples that come too fast.
. tests/guest/check.sh

cpu=/sys/devices/system/cpu/cpu1
rate=/proc/sys/kernel/perf_event_max_sample_rate
start "$EXAMPLES/burn" 600
burn=$pid

# A window ends every 2 s, so the agent must have the CPU back before `frames` starts on it.
# Emulation makes everything so costly that the usual limit would leave hardly a sample.
smolder agent --max-cpu 100 --store store --window 2s -e cpu,offcpu --listen 127.0.0.1:7118 2>agent.log &
agent=$!
started+=("$agent")
windows() { agent_metrics 7118 2>/dev/null | sed -n 's/^smolder_windows_written_total //p'; }
await_windows() {
	local count wanted=$1
	until count=$(windows) && ((${count:-0} >= wanted)); do
		kill -0 $agent || fail "$(<agent.log)"
		((SECONDS < 600)) || fail "no window $wanted: $(<agent.log)"
		sleep 0.5
	done
}
await_windows 1
echo 0 >$cpu/online
echo 1 >$cpu/online
await_windows $(($(windows) + 2))
taskset -c 1 "$EXAMPLES/frames" aligned 2 >/dev/null
kill $agent
wait $agent || fail "$(<agent.log)"
smolder query --store store -e cpu --where process=frames -f returned.pb.gz
view returned
expect_share 99 ';main;run_aligned' run_aligned

# Here the CPU is back before Smolder can have seen it go.
taskset -pc 0 "$burn" >/dev/null
record returned -F 99 -p "$burn" -- sh -c "echo 0 >$cpu/online; echo 1 >$cpu/online"
expect_lines 1 returned.log '^warning: CPU 1 came online'

# The kernel allows one sample for each of its ticks from here on.
usual=$(<$rate)
record fast -F 2000 -p "$burn" -- sh -c "echo 1 >$rate; sleep 2; echo $usual >$rate"
expect_lines 1 fast.log "^warning: the kernel throttled 'cpu'"
smolder convert -o text fast.pb.gz >fast.txt 2>&1
expect_lines 1 fast.txt ' lost \(.*throttled by the kernel'
