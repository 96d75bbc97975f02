#include "base/spare_memory.h"
#include "support/child.h"

static void put(const char *path, const char *text)
{
	run_ok("mkdir -p $(dirname %s) && printf '%s' >%s", path, text, path);
}

Test(spare_memory, is_the_least_of_the_host_and_of_each_cgroup_above)
{
	cr_expect_eq(spare_memory_read(temp_dir()), UINT64_MAX);
	put("proc/meminfo", "MemFree: 1 kB\nMemAvailable:     100 kB\n");
	put("proc/self/cgroup", "0::/pod/box\n");
	put("sys/fs/cgroup/pod/box/memory.max", "max\n");
	cr_expect_eq(spare_memory_read(temp_dir()), 102400);

	put("sys/fs/cgroup/pod/memory.max", "9000\n");
	put("sys/fs/cgroup/pod/memory.current", "9500\n");
	cr_expect_eq(spare_memory_read(temp_dir()), 0);
	put("sys/fs/cgroup/pod/memory.stat", "anon 8000\ninactive_file 1000\nactive_file 500\n");
	cr_expect_eq(spare_memory_read(temp_dir()), 1000);
}

Test(spare_memory, finds_the_limit_of_a_container_on_cgroup_v1)
{
	put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
	put("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
	put("sys/fs/cgroup/memory/memory.stat", "cache 1\ntotal_inactive_file 700\n");
	cr_expect_eq(spare_memory_read(temp_dir()), 2700);
}
