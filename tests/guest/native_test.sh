#!/bin/bash
# Native code without frame pointers, and the frames that unwinders find hard.
. tests/guest/check.sh

start "$EXAMPLES/burn" 600
mkdir /sys/fs/cgroup/burn
echo "$pid" >/sys/fs/cgroup/burn/cgroup.procs
record burn -F 99 -d 2 --cgroup /sys/fs/cgroup/burn
expect_share 99 '^_start;.*;main[; ]'
expect_share 80 ';main;(price|render|audit);spin[; ]'
kill "$pid"

# shellcheck disable=SC2016 # for the inner shell
record frames -e cpu,offcpu -F 499 -- sh -c '
	for mode in signal vdso plt vfork aligned blocked; do "$EXAMPLES/frames" $mode; done
	"$EXAMPLES/deep" recursive 1000 0.5 >/dev/null'
view frames -e cpu --where process=frames
expect_share 97 '^(frames;)?(_start|_dl_start_user|\[ld-linux)|^[^;]*_\[k\]|^frames;[^;]*_\[k\]'
for leaf in 'run_signal;.*in_handler' 'run_vdso;.*clock_gettime' run_plt 'run_vfork;_*vfork' run_aligned; do
	expect_share 2 "_start;.*;main;$leaf"
done
view frames -e cpu --where process=deep
expect_share 99 '^(deep;)?_start;.*;main;' ';work[; ]'
view frames -e offcpu --where process=frames
expect_share 99 '_start;.*;main;run_blocked;.*nanosleep.*;schedule_\[k\]' 'do_nanosleep'
