#!/bin/bash
# Tests a CPU quota on cgroup v2, under a kernel that throttles whole run queues. It also tests the
# peers of waits.
. tests/guest/check.sh

group=/sys/fs/cgroup/limited
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p $group/inner
echo +cpu >$group/cgroup.subtree_control

start java -cp "$EXAMPLES/java" Crowd 0 3 600
echo "$pid" >$group/inner/cgroup.procs
# Of three threads on one CPU, two are waiting in the queue when it is throttled.
taskset -apc 0 "$pid" >/dev/null
echo '20000 200000' >$group/cpu.max
record limited -e cpu,wall -d 4 "$pid"
expect_lines 1 limited.log 'throttled in .* quota of 0.1 CPUs'
smolder convert -e wall --where 'thread=~busy' -f limited.txt limited.pb.gz
grep -A 6 '^busy-N' limited.txt
expect_lines 1 limited.txt 'by state: throttled ([7-9][0-9])'
view limited -e wall --state throttled --where cpu_quota=0.1 --where 'thread=~busy'
expect_share 90 ';Crowd\.toil'
smolder doctor "$pid" >findings || :
expect_lines 1 findings 'limited has been throttled in'
kill "$pid"

start java -cp "$EXAMPLES/java" Peers
read -r -u "$output" _
read -r -u "$output" _ silent_port
read -r -u "$output" _
record peers -e wall -d 2 "$pid"
view peers --peers --state net
expect_share 100 ";\[peer 127\.0\.0\.1:$silent_port\] " ';Peers\.hang;'
