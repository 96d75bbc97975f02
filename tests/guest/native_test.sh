#!/bin/bash
# Tests native code without frame pointers, and the frames that unwinders find hard.
. tests/guest/check.sh

start "$EXAMPLES/burn" 600
mkdir /sys/fs/cgroup/burn
echo "$pid" >/sys/fs/cgroup/burn/cgroup.procs
record burn -F 99 -d 2 --cgroup /sys/fs/cgroup/burn
expect_share 99 '^_start;.*;main[; ]'
expect_share 80 ';main;(price|render|audit);spin[; ]'
kill "$pid"

# shellcheck disable=SC2016 # for the inner shell
record frames -e cpu,offcpu -F 199 -- sh -c '
	for mode in signal vdso plt vfork aligned blocked; do "$EXAMPLES/frames" $mode 1.5; done
	"$EXAMPLES/deep" recursive 1000 1 >/dev/null'
view frames -e cpu --where process=frames
expect_share 97 '^frames;(_start|_dl_start_user|\[ld-linux|[^;]*_\[k\])'
expect_share 99 ';_start;.*;main;run_signal;.*raise;.*in_handler' in_handler
expect_share 99 ';_start;.*;main;run_vdso;.*clock_gettime' 'run_vdso;.*clock_gettime'
expect_share 99 ';_start;.*;main;run_plt;' 'run_plt;'
expect_share 99 ';_start;.*;main;run_vfork;_*vfork' ';_*vfork[; ]'
expect_share 99 ';_start;.*;main;run_aligned;spin' 'run_aligned;spin'
view frames -e cpu --where process=deep
expect_share 99 '^(deep;)?_start;.*;main;' ';work[; ]'
view frames -e offcpu --where process=frames
expect_share 99 '_start;.*;main;run_blocked;.*clock_nanosleep;.*_\[k\]' clock_nanosleep
