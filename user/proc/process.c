#include "proc/process.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"
#include "symbolizer/root.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#define MAX_MAPS_BYTES (256 << 20)
#define PF_KTHREAD 0x200000

// Returns the last number on the line of /proc/PID/status that starts with `key`.
static uint64_t status_last_number(const char *status, const char *key, int base)
{
	const char *line = strstr(status, key);
	if (!line)
		return 0;
	const char *number = strchrnul(line + 1, '\n');
	while (number > line && number[-1] != '\t')
		number--;
	return strtoull(number, NULL, base);
}

static unsigned status_effective_id(const char *status, const char *key)
{
	const char *line = strstr(status, key);
	unsigned id = -1;
	if (line)
		sscanf(line + strlen(key), "%*u %u", &id);
	return id;
}

// The name can hold anything, brackets and newlines included, so the fields follow the last ')'.
static bool parse_stat(const char *stat, struct process_status *process)
{
	const char *open = strchr(stat, '('), *close = strrchr(stat, ')');
	if (!open || !close || close[1] != ' ' || !close[2])
		return false;
	snprintf(process->comm, sizeof(process->comm), "%.*s", (int)(close - open - 1), open + 1);
	process->state = close[2];

	uint64_t fields[29] = {0}; // numbered as in proc(5)
	char *next = (char *)close + 3;
	for (size_t i = 4; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(next, &next, 10);
	process->parent = (pid_t)fields[4];
	process->kernel_thread = fields[9] & PF_KTHREAD;
	process->start_ticks = fields[22];
	process->first_sp = fields[28];
	return true;
}

struct error *process_read(pid_t pid, struct process_status *ret)
{
	// By way of task/, the kernel does not add up the times of all the threads.
	CLEANUP(free) char *stat = file_try_read("/proc/%d/task/%d/stat", pid, pid);
	CLEANUP(free) char *status = file_try_read("/proc/%d/status", pid);
	*ret = (struct process_status){.pid = pid};
	if (!stat || !status || !parse_stat(stat, ret)) {
		struct error *err = error_create("there is no process %d", pid);
		err->errnum = ESRCH;
		return error_hint(err, "`smolder ps` lists the JVMs");
	}
	ret->inner_pid = (pid_t)status_last_number(status, "\nNSpid:", 10) ?: pid;
	ret->leader = (pid_t)status_last_number(status, "\nTgid:", 10);
	ret->caught_signals = status_last_number(status, "\nSigCgt:", 16);
	ret->user.uid = status_effective_id(status, "\nUid:");
	ret->user.gid = status_effective_id(status, "\nGid:");
	return NULL;
}

pid_t process_parent(pid_t pid)
{
	CLEANUP(free) char *stat = file_try_read("/proc/%d/task/%d/stat", pid, pid);
	struct process_status process;
	return stat && parse_stat(stat, &process) ? process.parent : 0;
}

uint64_t process_started_unix_ns(const struct process_status *process)
{
	uint64_t now_ns = clock_unix_ns();
	uint64_t boot_ns = now_ns - clock_read_ns(CLOCK_BOOTTIME);
	return boot_ns + process->start_ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

static void list_numbered(const char *path, struct pid_vec *pids)
{
	CLEANUP(closedir) DIR *folder = opendir(path);
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		pid_t pid = atoi(entry->d_name);
		if (pid > 0)
			VEC_PUSH(pids, pid);
	}
	VEC_SORT(pids, compare_pids);
}

void process_list(struct pid_vec *pids)
{
	list_numbered("/proc", pids);
}

void process_list_threads(pid_t pid, struct pid_vec *tids)
{
	CLEANUP(free) char *path = xasprintf("/proc/%d/task", pid);
	list_numbered(path, tids);
}

bool process_thread_is_called(pid_t pid, pid_t tid, const char *comm)
{
	CLEANUP(free) char *line = file_try_read("/proc/%d/task/%d/comm", pid, tid);
	return line && text_starts_with(line, comm) && text_equals(line + strlen(comm), "\n");
}

bool process_has_thread(pid_t pid, const char *comm)
{
	CLEANUP(vec_free) struct pid_vec tids = {0};
	process_list_threads(pid, &tids);
	VEC_FOREACH(tid, &tids)
		if (process_thread_is_called(pid, *tid, comm))
			return true;
	return false;
}

static bool parse_mapping(char *line, struct process_mapping *mapping)
{
	static const char deleted[] = " (deleted)";
	char permissions[5];
	int path_start = 0;
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
		   &mapping->start, &mapping->end, permissions, &mapping->offset, &mapping->inode,
		   &path_start) < 5 ||
	    !path_start)
		return false;
	char *path = line + path_start;
	mapping->readable = strchr(permissions, 'r');
	mapping->writable = strchr(permissions, 'w');
	mapping->executable = strchr(permissions, 'x');
	mapping->deleted = text_ends_with(path, deleted);
	if (mapping->deleted)
		path[strlen(path) - strlen(deleted)] = '\0';
	mapping->path = path;
	return true;
}

struct error *process_read_maps(pid_t pid, struct process_maps *ret)
{
	*ret = (struct process_maps){0};
	CLEANUP(free) char *path = xasprintf("/proc/%d/maps", procfs_living_id(pid));
	struct error *err = file_read(path, MAX_MAPS_BYTES, &ret->text, NULL);
	if (err && (err->errnum == EACCES || err->errnum == EPERM))
		return error_hint(err, "run as the owner of process %d, or with sudo", pid);
	if (err)
		return err;
	char *rest = ret->text;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct process_mapping mapping;
		if (parse_mapping(line, &mapping))
			VEC_PUSH(&ret->mappings, mapping);
	}
	return NULL;
}

const struct process_mapping *process_maps_find(const struct process_maps *maps,
						const char *pattern)
{
	VEC_FOREACH(mapping, &maps->mappings)
		if (text_matches(mapping->path, pattern))
			return mapping;
	return NULL;
}

void process_maps_clear(struct process_maps *maps)
{
	VEC_FREE(&maps->mappings);
	free(TAKE(maps->text));
}

int process_open_tmp(pid_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/root", procfs_living_id(pid));
	CLEANUP(close) int root_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root_fd < 0)
		return -1;
	struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	int fd = (int)syscall(SYS_openat2, root_fd, "tmp", &how, sizeof(how));
	// openat2 is missing before Linux 5.6, and older container runtimes forbid it.
	if (fd < 0 && (errno == ENOSYS || errno == EPERM))
		return openat(root_fd, "tmp", (int)how.flags | O_NOFOLLOW);
	return fd;
}
