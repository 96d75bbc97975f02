// Reads a thread dump from outside, with no signal and no safepoint. The JVM keeps running
// meanwhile, so the threads are not all seen at the same moment. `smolder threads` calls it through
// java.h, on the main thread.
#pragma once

#include "bpf/abi/stack.h"
#include "runtime/hotspot/locks.h"
#include "symbolizer/hotspot/code.h"

#include <sys/types.h>

enum dumped_wait {
	DUMPED_NO_OBJECT,
	DUMPED_MONITOR,	     // to enter one, or to get it back after Object.wait
	DUMPED_BLOCKER,	     // parked
	DUMPED_NOTIFICATION, // in Object.wait
};

struct dumped_thread {
	uint64_t address; // of its JavaThread
	pid_t tid;	  // as we see it
	char *name;
	uint64_t cpu_ns;
	char *kernel_function; // in which it sleeps, or NULL
	bool blocked_in_vm;
	bool running; // or it would be, if it had a CPU and were not stopped

	// Its Java frames, leaf first. A thread that is in Java code, or keeps returning to it, can
	// be walked only from its registers, and has none here.
	VEC(struct raw_frame) frames;
	bool walked, truncated;

	enum dumped_wait wait;
	uint64_t object;	     // what it waits for, where that was at the time
	char *class_name;	     // of the object, as the JVM spells it; or NULL
	struct dumped_thread *owner; // of that lock, or NULL
	char *absent_owner; // else the name of a virtual or ended thread that owns it, or NULL
	unsigned deadlock;  // the number of its cycle, from 1; or 0
	unsigned waiters;   // for the locks that it owns
};

struct thread_dump {
	VEC(struct dumped_thread) threads; // oldest first
	unsigned deadlocks;
	bool disturbed; // some were read during a collection, which did not end in time
};

void thread_dump_read(pid_t pid, struct heap *heap, const struct code_cache *cache,
		      uint32_t max_depth, struct thread_dump *ret);
void thread_dump_clear(struct thread_dump *dump);
#define cleanup_thread_dump_clear thread_dump_clear
