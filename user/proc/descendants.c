#include "proc/descendants.h"

#include "base/clock.h"
#include "base/file.h"

#include <string.h>

// A JVM can have many times more threads than the host has processes, so this reads each process's
// parent and not each thread's children.
void process_list_descendants(pid_t pid, struct pid_vec *pids)
{
	CLEANUP(vec_free) struct pid_vec all = {0};
	CLEANUP(vec_free) struct pid_vec parents = {0};
	process_list(&all);
	VEC_FOREACH(other, &all)
		VEC_PUSH(&parents, process_parent(*other));
	for (size_t next = pids->count;; pid = pids->items[next++]) {
		for (size_t i = 0; i < all.count; i++) {
			if (parents.items[i] != pid)
				continue;
			VEC_PUSH(pids, all.items[i]);
			parents.items[i] = 0; // a pid that was reused meanwhile could close a loop
		}
		if (next == pids->count)
			return;
	}
}

static struct process_times parse_times(char *stat)
{
	char *next = stat ? strrchr(stat, ')') : NULL;
	if (!next || strlen(next) < strlen(") S"))
		return (struct process_times){0};
	next += strlen(") S");
	uint64_t fields[18] = {0}; // numbered as in proc(5)
	for (size_t i = 4; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(next, &next, 10);
	uint64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	struct process_times times = {.own_ns = (fields[14] + fields[15]) * tick_ns,
				      .reaped_ns = (fields[16] + fields[17]) * tick_ns,
				      .system_ns = fields[15] * tick_ns};
	const char *comm = strchr(stat, '(') + 1;
	snprintf(times.comm, sizeof(times.comm), "%.*s", (int)(strrchr(stat, ')') - comm), comm);
	return times;
}

struct process_times process_read_times(pid_t pid)
{
	CLEANUP(free) char *stat = file_try_read("/proc/%d/stat", pid);
	return parse_times(stat);
}

struct process_times process_read_thread_times(pid_t pid, pid_t tid)
{
	CLEANUP(free) char *stat = file_try_read("/proc/%d/task/%d/stat", pid, tid);
	return parse_times(stat);
}
