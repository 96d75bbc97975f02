#include "record/target.h"

#include "base/alloc.h"
#include "runtime/hotspot/detect.h"

bool target_is_empty(const struct target *target)
{
	return !target->pids.count && !target->name && !target->cgroup && !target->pod &&
	       !target->all;
}

char *target_describe(const struct target *target)
{
	if (target->all)
		return xstrdup("all processes");
	if (target->cgroup)
		return xasprintf("cgroup %s", target->cgroup);
	if (target->pod)
		return xasprintf("pod %s", target->pod);
	if (target->name)
		return xasprintf("processes named %s", target->name);
	struct process_status process;
	if (target->pids.count != 1 || error_discard(process_read(target->pids.items[0], &process)))
		return xasprintf("%zu processes", target->pids.count);
	CLEANUP(free) char *main_name = process_main_name(process.leader);
	return xasprintf("%s (pid %d)", main_name ?: process.comm, process.leader);
}

char *target_describe_process(pid_t pid)
{
	return target_describe(&(struct target){.pids = {&pid, 1}});
}

struct error *target_find_process(pid_t pid, pid_t *ret)
{
	struct process_status process;
	struct error *err = process_read(pid, &process);
	*ret = err ? 0 : process.leader;
	return err;
}
