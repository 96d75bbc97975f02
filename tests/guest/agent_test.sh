#!/bin/bash
# The agent records the whole machine into a store, and answers through the API.
. tests/guest/check.sh

start java -cp "$EXAMPLES/java" Handover 600
start "$EXAMPLES/burn" 600
# Emulation makes everything so costly that the usual limit would leave hardly a sample.
smolder agent --max-cpu 100 --store store --window 2s --listen 127.0.0.1:7117 2>agent.log &
agent=$!
started+=("$agent")
# Each query takes the emulator's time from the agent, whose start is slow on Linux 5.10.
until grep -q ^Recording agent.log; do
	kill -0 $agent || fail "$(<agent.log)"
	sleep 1
done
SECONDS=0
until smolder query --store store -e wall -o collapsed 2>/dev/null | grep writeReports >/dev/null; do
	kill -0 $agent || fail "$(<agent.log)"
	! grep -q '^Recording cpu,rss of' agent.log || fail "$(<agent.log)"
	((SECONDS < 600)) || fail "no window with the JVM's waits: $(<agent.log)"
	sleep 2
done
agent_metrics 7117 >metrics
grep -q '^smolder_' metrics || fail "no metrics"

# Stacks are whole from the first window on. An emulated agent may close that window before it has
# read the symbols, and then a frame has its file's name.
smolder query --store http://127.0.0.1:7117 -e cpu --where process=burn -f first.pb.gz
view first
expect_share 99 '^(_start|\[burn\]);[^;]*libc'

# The windows that start after the symbols are there have all names.
until smolder query --store store -e cpu --where process=burn -o collapsed 2>/dev/null |
	grep '^_start;.*;main;' >/dev/null; do
	((SECONDS < 900)) || fail "burn never got its names: $(<agent.log)"
	sleep 2
done
since=$((EPOCHSECONDS + 1)) deadline=$((SECONDS + 300))
until smolder query --store http://127.0.0.1:7117 -e cpu --where process=burn --from "@$since" \
	-f cpu.pb.gz 2>query.log && view cpu && awk '{ sum += $NF } END { exit sum < 200 }' stacks; do
	((SECONDS < deadline)) || fail "too few samples of burn: $(cat query.log agent.log)"
	sleep 4
done
expect_share 99 '^_start;.*;main[; ]'

kill $agent
wait $agent || fail "$(<agent.log)"
smolder query --store store -e wall --where pool=report-writer -f wall.pb.gz
view wall
expect_share 80 ';java/lang/Thread\.run;.*;Handover\.writeReports[; ]'
smolder query --store store -e wall --state park,sleep -o collapsed >waits
grep -q 'Handover.*;schedule_\[k\]' waits || fail "no wait was walked at its end: $(<waits)"
expect_lines 0 waits irq_work
