#!/bin/bash
# Each kind of probe counts a known number of calls, and allocations and locks end in their classes.
# Probes do not depend on timer ticks, so these counts are exact.
. tests/guest/check.sh

# expect_count EVENT COUNT REGEX
expect_count() {
	smolder convert -e "$1" -o collapsed all.pb.gz >one.folded
	local count
	count=$(part=$3 awk '$0 ~ ENVIRON["part"] { n += $NF } END { print n + 0 }' one.folded)
	((count == $2)) || fail "$1: $count hits match '$3', not $2: $(cut -c 1-1000 one.folded | tail -n 20)"
	echo "ok: $1 counts $count"
}

mkfifo steps progress
exec {steps}<>steps {progress}<>progress
java -Xshare:auto -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:TLABSize=2k -XX:-ResizeTLAB \
	-cp "$EXAMPLES/java" Counts 300 <steps >progress &
pid=$!
started+=("$pid")
read -r -u "$progress" _

events=kprobe:vfs_write,syscalls:sys_enter_write,uprobe:libc:write,usdt:hotspot:gc__begin
smolder -e "$events,exceptions,alloc@1k" -f all.pb.gz "$pid" 2>all.log &
recorder=$!
until grep -q Recording all.log; do
	kill -0 "$recorder" || fail "$(cat all.log)"
	sleep 0.5
done
echo >&"$steps"
read -r -u "$progress" _
kill "$recorder"
wait "$recorder" || fail "$(cat all.log)"

expect_count kprobe:vfs_write 300 'Counts.main;Counts.log;.*;vfs_write_\[k\] '
expect_count syscalls:sys_enter_write 300 'Counts.main;Counts.log;'
expect_count uprobe:libc:write 300 'Counts.main;Counts.log;'
expect_count usdt:hotspot:gc__begin 3 .
expect_count exceptions 300 'Counts.charge;Counts.Declined '
smolder convert -e alloc -o collapsed all.pb.gz >alloc.folded
expect_share alloc.folded 90 'Counts.main;.*(\[\]|;java\.[^;]*|Declined) [0-9]+$'

start java -Xint -Xshare:auto -XX:+UseSerialGC -cp "$EXAMPLES/java" Stuck 600
record lock -e lock -d 2 "$pid"
expect_share lock 99 'java/lang/Thread.run;.*;(Stuck\$[A-Za-z]+|[^;]*NonfairSync) [0-9]+$'
smolder threads "$pid" >threads.txt
grep -q '^Deadlock 2:' threads.txt || fail "$(cat threads.txt)"
