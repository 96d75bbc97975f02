// Takes a thread dump of a JVM, names its stacks and gives each thread a state.
// record/thread_report.c calls it for `smolder threads`, on the main thread.
#pragma once

#include "profile/model/state.h"
#include "runtime/hotspot/dump.h"

struct snapshot_thread {
	const struct dumped_thread *dumped;
	uint32_t stack; // its Java frames, with lines; empty if it has none or could not be walked
	enum thread_state state;
	bool idle;
	bool pinned; // it is virtual, and waits without giving up its carrier
};

struct snapshot {
	struct thread_dump dump;
	VEC(struct snapshot_thread) threads;
	struct profile
		*names; // of the stacks; it has PROPERTY_JVM and the warnings, but no samples
};

// It needs only the right to read the JVM's memory. But threads that are in Java code get their
// stacks from a brief capture, and are left with a warning where that is not possible.
MUST_CHECK struct error *snapshot_take(pid_t pid, uint32_t max_depth, struct snapshot *snapshot);
// Zero-initialise it before snapshot_take, and clear it even after an error.
void snapshot_clear(struct snapshot *snapshot);
#define cleanup_snapshot_clear snapshot_clear
