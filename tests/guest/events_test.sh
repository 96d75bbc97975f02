#!/bin/bash
# Tests the events that count: probes of every kind, and the kernel's software counters.
. tests/guest/check.sh

start java -cp "$EXAMPLES/java" Counts 200
events=exceptions,alloc@1k,malloc,trace:syscalls:sys_enter_write,kprobe:vfs_write
events+=,usdt:hotspot:gc__begin,page-faults@1,context-switches@1
is_linux_5_10 && context=() || context=(--context tenant)
# The command tells the example to start, and ends the recording when that is done.
record counts "${context[@]}" -e $events -p "$pid" -- \
	sh -c 'echo >&3; read -r _ <&4' 4<&"$output"

view counts -e exceptions
expect_count 200 ';Counts\.main;Counts\.pay;Counts\.charge;.*Counts.Declined '
expect_count 100 ';Counts\.main;Counts\.parse;.*NumberFormatException '
view counts -e alloc
expect_share 90 ';Counts\.main;'
view counts -e malloc
expect_share 99 ';Counts\.main;Counts\.reserve;.*;malloc ' 'Counts\.reserve'
view counts -e trace:syscalls:sys_enter_write
expect_count 200 ';Counts\.main;Counts\.log;'
view counts -e kprobe:vfs_write
expect_count 200 ';Counts\.main;Counts\.log;.*;vfs_write_\[k\]'
view counts -e usdt:hotspot:gc__begin
expect_count 3 ' '
view counts -e page-faults
expect_share 99 ';JavaMain;.*;Counts\.main' 'Counts\.'
view counts -e context-switches
expect_share 99 ';Counts\.main;Counts\.collect;.*schedule_\[k\]' 'Counts\.collect'

smolder -e branch-misses -d 1 "$pid" 2>refusal && fail "an emulated CPU counted branch misses"
expect_lines 1 refusal 'no.* hardware counter'
