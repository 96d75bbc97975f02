#!/bin/bash
# Tests live and nativemem, whose programs must load, and must tell kept memory from released
# memory.
. tests/guest/check.sh

start "$EXAMPLES/blocks"
if is_linux_5_10; then
	refused "'nativemem': this kernel lacks atomic" smolder -e nativemem -d 1 "$pid"
	refused "'live': this kernel lacks bpf_loop" smolder -e live -d 1 "$pid"
	exit
fi
# The command tells the example to start, and ends the recording when that is done.
record blocks -e nativemem@4k --leak -p "$pid" -- sh -c 'echo >&3; read -r _ <&4' 4<&"$output"
for kind in malloc calloc realloc aligned mmap; do
	expect_count $((4 << 20)) ";leak_$kind;"
done
expect_count 0 ';free_at_once;'

kill "$pid" # it would take the next line
start java -cp "$EXAMPLES/java" -Xmx64m -XX:+UseParallelGC -XX:TLABSize=64k -XX:-ResizeTLAB Survivors 8
record survivors -e live@64k -p "$pid" -- sh -c 'echo grow forget gc >&3; read -r _ <&4' 4<&"$output"
expect_share 90 ';Survivors\.leak;' ';Survivors\.grow;'
