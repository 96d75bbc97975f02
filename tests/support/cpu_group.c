#include "support/cpu_group.h"

#include "support/child.h"
#include "support/janitor.h"

const char *cpu_group_create(unsigned percent)
{
	require_root();
	char *v1 = run("findmnt -nft cgroup -O cpu -o TARGET | tr -d '\\n'").out;
	char *v2 = run("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out;
	if (!*v1 && run("grep -qw cpu %s/cgroup.subtree_control", v2).status)
		skip_test("no cgroup here has the cpu controller");
	char *folder = format("%s/smolder-test-XXXXXX", *v1 ? v1 : v2);
	cr_assert_not_null(mkdtemp(folder), "cannot create %s", folder);
	janitor_add_cgroup(folder);
	run_ok(*v1 ? "echo 102400 > %s/cpu.shares" : "echo 10000 > %s/cpu.weight", folder);
	if (percent)
		run_ok("echo %u000 > %s/%s", percent, folder, *v1 ? "cpu.cfs_quota_us" : "cpu.max");
	return folder;
}

void cpu_group_add(const char *folder, pid_t pid)
{
	run_ok("echo %d > %s/cgroup.procs", pid, folder);
}
