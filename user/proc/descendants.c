#include "proc/descendants.h"

#include "base/clock.h"
#include "base/file.h"

#include <string.h>

static void list_children(pid_t pid, struct pid_vec *pids)
{
	CLEANUP(vec_free) struct pid_vec tids = {0};
	process_list_threads(pid, &tids);
	VEC_FOREACH(tid, &tids) {
		CLEANUP(free) char *text = file_try_read("/proc/%d/task/%d/children", pid, *tid);
		pid_t child;
		for (char *next = text; next && (child = (pid_t)strtol(next, &next, 10)) > 0;)
			VEC_PUSH(pids, child);
	}
}

void process_list_descendants(pid_t pid, struct pid_vec *pids)
{
	size_t next = pids->count;
	list_children(pid, pids);
	while (next < pids->count)
		list_children(pids->items[next++], pids);
}

struct process_times process_read_times(pid_t pid)
{
	CLEANUP(free) char *stat = file_try_read("/proc/%d/stat", pid);
	char *next = stat ? strrchr(stat, ')') : NULL;
	if (!next || strlen(next) < strlen(") S"))
		return (struct process_times){0};
	next += strlen(") S");
	uint64_t fields[18] = {0}; // numbered as in proc(5)
	for (size_t i = 4; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(next, &next, 10);
	uint64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	return (struct process_times){(fields[14] + fields[15]) * tick_ns,
				      (fields[16] + fields[17]) * tick_ns};
}
