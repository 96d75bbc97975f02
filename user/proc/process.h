// Reads facts about a process from /proc, for the commands, the capture and the runtimes. Nothing
// here touches the process itself, and all of it works without privileges as far as the kernel
// allows. Any thread may call it.
#pragma once

#include "base/error.h"
#include "base/user.h"
#include "base/vec.h"

#include <sys/types.h>

DEFINE_VEC(pid_vec, pid_t)

// One process, or one thread of it.
struct process_status {
	pid_t pid;	 // for a thread, its tid
	pid_t inner_pid; // the same in its own pid namespace
	pid_t leader;	 // the process that a thread belongs to; else equal to `pid`
	pid_t parent;
	struct user user;	 // effective, as our user namespace numbers it
	uint64_t start_ticks;	 // since boot; tells it from a later holder of the same pid
	uint64_t first_sp;	 // or 0 without the right to read its memory
	uint64_t caught_signals; // bit N-1 for signal N
	bool kernel_thread;
	char state; // R, S, D, T, t, Z...
	char comm[64];
};

// `pid` may be a tid. A pid that does not exist gives ESRCH, with a hint.
MUST_CHECK struct error *process_read(pid_t pid, struct process_status *ret);
// Returns 0 for a process that has gone.
pid_t process_parent(pid_t pid);
// The result is never later than the true start, and is early by at most a clock tick.
uint64_t process_started_unix_ns(const struct process_status *process);

// These two append in rising order. A process that has gone has no threads.
void process_list(struct pid_vec *pids);
void process_list_threads(pid_t pid, struct pid_vec *tids);
// These two go by the kernel's name for a thread, which has at most 15 bytes.
bool process_has_thread(pid_t pid, const char *comm);
bool process_thread_is_called(pid_t pid, pid_t tid, const char *comm);

struct process_mapping {
	uint64_t start, end, offset, inode;
	bool readable, writable, executable;
	bool deleted;	  // the file was removed or replaced
	const char *path; // in the process's own root; "" for anonymous memory
};

struct process_maps {
	VEC(struct process_mapping) mappings; // by address
	char *text;
};

MUST_CHECK struct error *process_read_maps(pid_t pid, struct process_maps *ret);
// Returns the first mapping whose path matches `pattern`, in which '*' is the wildcard, or NULL.
const struct process_mapping *process_maps_find(const struct process_maps *maps,
						const char *pattern);
void process_maps_clear(struct process_maps *maps);
#define cleanup_process_maps_clear process_maps_clear

// Returns an O_PATH descriptor of the process's own /tmp, even where that is a link. On failure it
// returns -1 and sets errno.
int process_open_tmp(pid_t pid);
