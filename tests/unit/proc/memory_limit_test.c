// Tests the search for a memory limit in made-up cgroup folders.
#include "proc/memory_limit.h"

#include "support/child.h"

static struct memory_limit find(const char *cgroups, const char *type_and_options)
{
	return memory_limit_find(
		cgroups, format("31 20 0:27 / %s rw - %s\n", temp_path("top"), type_and_options));
}

Test(memory_limit, the_cgroup_with_the_least_room_counts)
{
	run_ok("mkdir -p top/pod/app/inner; cd top/pod; echo max > app/inner/memory.max\n"
	       "echo 5000 > memory.max; echo 4900 > memory.current\n"
	       "printf 'anon 1\\ninactive_file 100\\nactive_file 200\\n' > memory.stat\n"
	       "echo 2000 > app/memory.max; echo 1000 > app/memory.current");
	struct memory_limit limit = find("0::/pod/app/inner\n", "cgroup2 none rw");
	cr_expect(limit.bytes == 5000 && limit.charged_bytes == 4900 && limit.file_bytes == 300);
}

Test(memory_limit, v1_spells_no_limit_as_a_huge_number)
{
	run_ok("mkdir -p top/a; cd top; echo 9223372036854771712 > memory.limit_in_bytes\n"
	       "echo 800 > a/memory.limit_in_bytes; echo 500 > a/memory.usage_in_bytes\n"
	       "printf 'cache 9\\nactive_file 1\\ntotal_active_file 40\\n' > a/memory.stat");
	struct memory_limit limit = find("4:memory:/a\n0::/\n", "cgroup cgroup rw,memory");
	cr_expect(limit.bytes == 800 && limit.charged_bytes == 500 && limit.file_bytes == 40);
	cr_expect_eq(find("4:memory:/\n", "cgroup cgroup rw,memory").bytes, 0);
}
