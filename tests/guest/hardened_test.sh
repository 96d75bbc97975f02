#!/bin/bash
# Tests a host that hides, lacks or limits all that it can. This runs last, because lockdown cannot
# be undone.
. tests/guest/check.sh

on_and_off_the_cpu() {
	view "$1" -e cpu --where process=burn
	expect_share 99 '^_start;.*;main[; ]'
	view "$1" -e offcpu --where process=sleep
	expect_share 99 ';clock_nanosleep'
}

start "$EXAMPLES/burn" 600
burn=$pid
sleep 600 &
started+=($!)
both=(-e "cpu,offcpu" -F 99 -d 2 -p "$burn,$!")
cpus=/sys/devices/system/cpu

# The guest has a third CPU, which is offline until now.
record late_cpu -p "$burn" -- sh -c "echo 1 >$cpus/cpu2/online; sleep 2"
expect_lines 1 late_cpu.log '^warning: CPU 2 came online'
echo 0 >$cpus/cpu1/online
expect_lines 1 $cpus/online '^0,2$'
taskset -pc 2 "$burn" >/dev/null

echo 2 >/proc/sys/kernel/kptr_restrict
echo 3 >/proc/sys/kernel/perf_event_paranoid
umount /sys/kernel/tracing
mount -t securityfs security /sys/kernel/security
echo integrity >/sys/kernel/security/lockdown
ulimit -l 64

# cgroup v1 beside v2, and then alone.
umount /sys/fs/cgroup
mount -t tmpfs cgroups /sys/fs/cgroup
mkdir /sys/fs/cgroup/{unified,old}
mount -t cgroup -o none,name=old cgroup /sys/fs/cgroup/old
mount -t cgroup2 cgroup /sys/fs/cgroup/unified
mkdir /sys/fs/cgroup/unified/shop
echo "$burn" >/sys/fs/cgroup/unified/shop/cgroup.procs
record hybrid --cgroup /shop -e cpu,trace:sched:sched_switch -F 99 -d 1
expect_share 99 '^_start;.*;main[; ]'
umount /sys/fs/cgroup/unified
refused 'needs cgroup v2' smolder --cgroup /shop -d 1

as=(setpriv --bounding-set "-sys_resource,-ipc_lock")
if is_linux_5_10; then
	refused 'ulimit -l unlimited' "${as[@]}" smolder "${both[@]}"
	ulimit -l unlimited
fi
record root "${both[@]}"
cat root.log
expect_lines 1 root.log '^warning:'
expect_lines 1 root.log '^warning: .*kptr_restrict'
on_and_off_the_cpu root

# At Debian's perf_event_paranoid of 3, perf events need CAP_SYS_ADMIN. At 2 or below, these
# capabilities are enough.
as=(setpriv --bounding-set "-all,+bpf,+perfmon,+sys_ptrace,+dac_read_search")
refused perf_event_paranoid "${as[@]}" smolder "${both[@]}"
echo 2 >/proc/sys/kernel/perf_event_paranoid
record least "${both[@]}"
on_and_off_the_cpu least

echo confidentiality >/sys/kernel/security/lockdown
refused 'lockdown=confidentiality' smolder "${both[@]}"
