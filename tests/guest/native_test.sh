#!/bin/bash
# Native code without frame pointers, found by its cgroup, with every scheduler hook attached.
. tests/guest/check.sh

start "$EXAMPLES/burn" 600
mkdir /sys/fs/cgroup/burn
echo "$pid" >/sys/fs/cgroup/burn/cgroup.procs
record native -e cpu,offcpu --wakers -F 99 -d 2 --cgroup /sys/fs/cgroup/burn
expect_share native 99 '^_start;.*;main[; ]'
