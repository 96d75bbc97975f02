// Arranges a snapshot of a JVM's threads for someone who looks for the cause of a hang: deadlocks
// first, and equal stacks together. `smolder threads` calls this module, on the main thread.
#pragma once

#include "record/snapshot.h"

// Threads with the same stack. They are neighbours in the snapshot.
struct thread_group {
	const struct snapshot_thread *threads;
	size_t count;
};

// The counts of the platform threads, or of the virtual threads. Each thread is in one of the last
// three members.
struct thread_counts {
	size_t all, pinned;
	size_t by_state[STATE_COUNT];
	size_t idle;
	size_t carriers; // that have a virtual thread mounted
};

struct thread_report {
	char *title;
	bool stopped; // by a signal or a debugger
	struct snapshot snapshot;
	struct thread_counts platform, virtual;
	VEC(struct thread_group) groups; // in the order of enum rank
};

// `pid` may be the id of any of the JVM's threads. Zero-initialise the report before, and clear it
// even after an error.
MUST_CHECK struct error *thread_report_take(pid_t pid, uint32_t max_depth,
					    struct thread_report *report);
void thread_report_clear(struct thread_report *report);
#define cleanup_thread_report_clear thread_report_clear
