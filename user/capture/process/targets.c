#include "capture/process/targets.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "proc/pod.h"
#include "runtime/messages.h"

#include <errno.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/vfs.h>

static struct error *add_leader(struct targets *targets, pid_t pid)
{
	struct process_status process;
	struct error *err = process_read(pid, &process);
	if (err)
		return err;
	CLEANUP(vec_free) struct pid_vec threads = {0};
	if (process.state == 'Z')
		process_list_threads(pid, &threads);
	if (process.state == 'Z' && threads.count <= 1)
		return error_hint(error_create("process %d has exited", pid), HINT_LIST_PROCESSES);
	VEC_PUSH(&targets->leaders, process.leader);
	return NULL;
}

static bool is_cgroup2(const char *path)
{
	struct statfs status;
	return statfs(path, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC;
}

// `path` is a folder, or a cgroup's name as /proc/PID/cgroup gives it.
static struct error *find_cgroup(const char *path, char **ret)
{
	if (is_cgroup2(path)) {
		*ret = xstrdup(path);
		return NULL;
	}
	CLEANUP(fclose) FILE *mounts = fopen("/proc/self/mounts", "re");
	bool has_v2 = false;
	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		if (!text_equals(mount->mnt_type, "cgroup2"))
			continue;
		has_v2 = true;
		CLEANUP(free) char *folder = xasprintf("%s/%s", mount->mnt_dir, path);
		if (is_cgroup2(folder)) {
			*ret = TAKE(folder);
			return NULL;
		}
	}
	if (!has_v2)
		return error_hint(error_create("--cgroup needs cgroup v2, which is not mounted"),
				  "select the processes with -p or --name");
	return error_hint(error_create("there is no cgroup v2 '%s'", path),
			  "give its folder, or what follows 0:: in /proc/PID/cgroup");
}

struct error *targets_prepare(struct targets *targets, const struct target *target)
{
	targets->target = target;
	VEC_FOREACH(pid, &target->pids) {
		struct error *err = add_leader(targets, *pid);
		if (err)
			return err;
	}
	struct error *err = target->name ? regex_create(target->name, &targets->name) : NULL;
	if (err)
		return error_wrap(err, "bad --name");
	err = target->pod ? pod_check(target->pod) : NULL;
	if (err)
		return err;
	return target->cgroup ? find_cgroup(target->cgroup, &targets->cgroup) : NULL;
}

void targets_clear(struct targets *targets)
{
	VEC_FREE(&targets->leaders);
	regex_destroy(targets->name);
	free(targets->cgroup);
}

static void add_cgroup_members(const char *folder, struct pid_vec *pids)
{
	CLEANUP(free) char *members = file_try_read("%s/cgroup.procs", folder);
	for (char *rest = members, *line; (line = strsep(&rest, "\n"));)
		if (strtol(line, NULL, 10) > 0) // a process outside our pid namespace is 0
			VEC_PUSH(pids, (pid_t)strtol(line, NULL, 10));
	CLEANUP(closedir) DIR *directory = opendir(folder);
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		if (entry->d_type != DT_DIR || text_equals(entry->d_name, ".") ||
		    text_equals(entry->d_name, ".."))
			continue;
		CLEANUP(free) char *child = xasprintf("%s/%s", folder, entry->d_name);
		add_cgroup_members(child, pids);
	}
}

static bool matches(const struct targets *targets, const char *name)
{
	return name && regex_matches(targets->name, name);
}

static bool has_matching_name(const struct targets *targets, pid_t pid)
{
	CLEANUP(free) char *comm = file_try_read("/proc/%d/comm", pid);
	if (!comm || pid == getpid())
		return false;
	comm[strcspn(comm, "\n")] = '\0';
	if (matches(targets, comm))
		return true;
	CLEANUP(free) char *main_name = runtime_main_name(pid);
	return matches(targets, main_name);
}

void targets_search(const struct targets *targets, const struct map *known, struct pid_vec *pids)
{
	if (targets->cgroup)
		add_cgroup_members(targets->cgroup, pids);
	if (targets->target->pod)
		pod_list_processes(targets->target->pod, pids);
	if (!targets->name && !targets->target->all)
		return;
	CLEANUP(vec_free) struct pid_vec visible = {0};
	process_list(&visible);
	VEC_FOREACH(pid, &visible)
		if (targets->target->all ||
		    (!map_find(known, *pid) && has_matching_name(targets, *pid)))
			VEC_PUSH(pids, *pid);
}

struct error *targets_check_name(const struct targets *targets)
{
	struct error *err = targets->name ? regex_check(targets->name) : NULL;
	return err ? error_wrap(err, "--name could not be tried on every process") : NULL;
}

struct error *targets_explain_none(const struct targets *targets)
{
	struct error *err = targets_check_name(targets);
	if (err)
		return err;
	if (targets->name)
		return error_hint(error_create("no process's name, main class or jar matches '%s'",
					       targets->target->name),
				  HINT_LIST_PROCESSES);
	if (targets->target->pod)
		return error_hint(
			error_create("the pod '%s' has no processes here", targets->target->pod),
			"it may have ended; Smolder in a container needs the host's pids");
	return error_hint(error_create("cgroup '%s' has no processes", targets->target->cgroup),
			  "/proc/PID/cgroup shows which cgroup a process is in");
}
