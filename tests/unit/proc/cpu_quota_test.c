// Tests the search for a quota in made-up cgroup folders.
#include "proc/cpu_quota.h"

#include "support/child.h"

#define QUOTA CLEANUP(cpu_quota_clear) struct cpu_quota

static char *mount_line(const char *root, const char *folder, const char *type_and_options)
{
	return format("20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
		      "31 20 0:27 %s %s rw,nosuid shared:9 - %s\n",
		      root, temp_path(folder), type_and_options);
}

Test(cpu_quota, the_smallest_quota_on_the_way_up_counts)
{
	run_ok("mkdir -p v2/pod/app/inner; echo '50000 100000' > v2/pod/cpu.max\n"
	       "echo '40000 20000' > v2/pod/app/cpu.max; echo 'max 100000' > "
	       "v2/pod/app/inner/cpu.max\n"
	       "printf 'usage_usec 9\\nnr_periods 30\\nnr_throttled 12\\n' > v2/pod/cpu.stat");
	QUOTA quota =
		cpu_quota_find("0::/pod/app/inner\n", mount_line("/", "v2", "cgroup2 none rw"));
	cr_expect_eq(quota.cpus, 0.5);
	cr_expect_str_eq(quota.folder, temp_path("v2/pod"));
	struct cpu_throttling counts;
	cr_assert(cpu_quota_read_throttling(&quota, &counts));
	cr_expect(counts.periods == 30 && counts.throttled_periods == 12);
}

Test(cpu_quota, a_container_on_v1_mounts_only_its_own_cgroup)
{
	run_ok("mkdir v1; echo 150000 > v1/cpu.cfs_quota_us; echo 100000 > v1/cpu.cfs_period_us");
	const char *mounts = mount_line("/docker/a", "v1", "cgroup cgroup rw,cpu,cpuacct");
	QUOTA quota = cpu_quota_find("3:cpuset:/\n2:cpu,cpuacct:/docker/a\n0::/other\n", mounts);
	cr_expect_eq(quota.cpus, 1.5);
	cr_expect_null(cpu_quota_find("2:cpu,cpuacct:/docker/ab\n", mounts).folder);
	cr_expect_null(cpu_quota_find("3:cpuset:/docker/a\n", mounts).folder);
	run_ok("echo -1 > v1/cpu.cfs_quota_us");
	cr_expect_null(cpu_quota_find("2:cpu,cpuacct:/docker/a\n", mounts).folder);
}

Test(cpu_quota, a_cgroup_outside_our_namespace_has_none)
{
	run_ok("mkdir v2; echo '50000 100000' > v2/cpu.max");
	const char *mounts = mount_line("/", "v2", "cgroup2 none rw");
	cr_expect_null(cpu_quota_find("0::/../other\n", mounts).folder);
	cr_expect_null(cpu_quota_find("", mounts).folder);
	QUOTA own = cpu_quota_find("0::/\n", mounts);
	cr_expect_eq(own.cpus, 0.5);
}
