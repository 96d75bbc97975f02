// Reads the tree of processes below one process, and their CPU times, from /proc. It needs no
// privileges. record/busy_children.c and `smolder stat` call it; it keeps no state, so any thread
// may.
#pragma once

#include "proc/process.h"

// Appends the process's children, their children, and so on. Parents come first.
void process_list_descendants(pid_t pid, struct pid_vec *pids);

// The times are whole clock ticks of 10 ms, and 0 for a process that has gone.
struct process_times {
	uint64_t own_ns;    // of all its threads
	uint64_t reaped_ns; // of the children that it has waited for
	uint64_t system_ns; // the part of `own_ns` in the kernel
	char comm[16];
};

struct process_times process_read_times(pid_t pid);
// Reads the times of one thread. `own_ns` then covers only that thread.
struct process_times process_read_thread_times(pid_t pid, pid_t tid);
