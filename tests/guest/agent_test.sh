#!/bin/bash
# The agent with its defaults: the whole machine, into a store, out through the API.
. tests/guest/check.sh

start java -cp "$EXAMPLES/java" Handover 600
start "$EXAMPLES/burn" 600
smolder agent --store store --window 2s --listen 127.0.0.1:7117 2>agent.log &
agent=$!
started+=("$agent")
until smolder query --store store -e wall -o collapsed 2>/dev/null | grep writeReports >/dev/null; do
	kill -0 $agent || fail "$(<agent.log)"
	! grep -q '^Recording cpu of' agent.log || fail "$(<agent.log)"
	((SECONDS < 600)) || fail "no window with the JVM's waits: $(<agent.log)"
	sleep 2
done
curl -sSf http://127.0.0.1:7117/metrics >metrics
grep -q '^smolder_' metrics || fail "no metrics"
smolder query --store http://127.0.0.1:7117 -e cpu --where process=burn -f cpu.pb.gz
view cpu
expect_share 99 '^_start;.*;main[; ]'

kill $agent
wait $agent || fail "$(<agent.log)"
smolder query --store store -e wall --where pool=report-writer -f wall.pb.gz
view wall
expect_share 80 ';java/lang/Thread\.run;.*;Handover\.writeReports[; ]'
smolder query --store store -e wall --state park,sleep -o collapsed >waits
grep -q 'Handover.*;schedule_\[k\]' waits || fail "no wait was walked at its end: $(<waits)"
expect_lines 0 waits irq_work
