#include "record/target.h"

#include "base/alloc.h"
#include "base/text.h"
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

static bool has_main_name(pid_t pid, const char *name)
{
	CLEANUP(free) char *main_name = process_main_name(pid);
	CLEANUP(free) char *suffix = xasprintf(".%s", name);
	return main_name && (text_equals(main_name, name) ||
			     (text_ends_with(main_name, suffix) && !text_equals(name, "jar")));
}

struct error *target_find_jvm(const char *name, pid_t *ret)
{
	bool takes_any = text_equals(name, "jps");
	CLEANUP(vec_free) struct pid_vec pids = {0};
	process_list(&pids);
	*ret = 0;
	VEC_FOREACH(pid, &pids) {
		if ((!takes_any && !has_main_name(*pid, name)) || !process_is_jvm(*pid))
			continue;
		if (*ret)
			return error_hint(
				error_create("'%s' matches several JVMs, such as %d and %d", name,
					     *ret, *pid),
				"give a pid; `smolder ps` lists the JVMs");
		*ret = *pid;
	}
	if (!*ret && takes_any)
		return error_hint(error_create("no JVM is running"), "give the pid of a process");
	return NULL;
}

struct error *target_list_user(const char *name, struct pid_vec *pids)
{
	struct user user;
	struct error *err = user_find(name, &user);
	if (err)
		return err;
	CLEANUP(vec_free) struct pid_vec all = {0};
	process_list(&all);
	size_t before = pids->count;
	VEC_FOREACH(pid, &all) {
		struct process_status process;
		if (*pid != getpid() && !error_discard(process_read(*pid, &process)) &&
		    process.user.uid == user.uid && !process.kernel_thread && process.state != 'Z')
			VEC_PUSH(pids, *pid);
	}
	return pids->count > before ? NULL : error_create("the user %s has no processes", name);
}
