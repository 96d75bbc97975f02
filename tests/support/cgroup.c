#include "support/cgroup.h"

#include "support/child.h"
#include "support/janitor.h"

// `v1_parent` is the parent's folder if cgroup v1 has the controller, and otherwise "".
static const char *create(const char *controller, const char *v1_parent)
{
	require_root();
	char *v2 = run("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out;
	if (!*v1_parent && run("grep -qw %s %s/cgroup.subtree_control", controller, v2).status)
		skip_test(format("no cgroup here has the %s controller", controller));
	char *folder = format("%s/smolder-test-XXXXXX", *v1_parent ? v1_parent : v2);
	cr_assert_not_null(mkdtemp(folder), "cannot create %s", folder);
	janitor_add_cgroup(folder);
	return folder;
}

const char *cgroup_create_for_cpu(unsigned percent)
{
	char *v1 = run("findmnt -nft cgroup -O cpu -o TARGET | tr -d '\\n'").out;
	const char *folder = create("cpu", v1);
	run_ok(*v1 ? "echo 102400 > %s/cpu.shares" : "echo 10000 > %s/cpu.weight", folder);
	if (percent)
		run_ok("echo %u000 > %s/%s", percent, folder, *v1 ? "cpu.cfs_quota_us" : "cpu.max");
	return folder;
}

const char *cgroup_create_for_memory(const char *limit)
{
	// On v1, the new cgroup is below the test's own, so that the test's limits still apply.
	char *v1 = run("m=$(findmnt -nft cgroup -O memory -o TARGET) &&\n"
		       "printf %%s $m$(grep :memory: /proc/self/cgroup | cut -d: -f3)")
			   .out;
	const char *folder = create("memory", v1);
	run_ok("echo %s > %s/%s", limit, folder, *v1 ? "memory.limit_in_bytes" : "memory.max");
	return folder;
}

void cgroup_add_process(const char *folder, pid_t pid)
{
	run_ok("echo %d > %s/cgroup.procs", pid, folder);
}
