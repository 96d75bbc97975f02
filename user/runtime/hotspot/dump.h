// Reads a thread dump from outside, with no signal and no safepoint. The JVM keeps running
// meanwhile, so the threads are not all seen at the same moment. `smolder threads` calls it through
// java.h, on the main thread.
#pragma once

#include "bpf/abi/stack.h"
#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/virtual_object.h"

#include <sys/types.h>

enum dumped_wait {
	DUMPED_NO_OBJECT,
	DUMPED_MONITOR,	     // to enter one, or to get it back after Object.wait
	DUMPED_BLOCKER,	     // parked
	DUMPED_NOTIFICATION, // in Object.wait
};

struct dumped_thread {
	uint64_t address; // of its JavaThread, or its carrier's; 0 if it is not mounted
	pid_t tid;	  // likewise, as we see it
	uint64_t java_id;
	char *name;
	uint64_t cpu_ns;
	char *kernel_function; // in which it sleeps, or NULL
	bool blocked_in_vm;
	bool running; // or it would be, if it had a CPU and were not stopped

	bool is_virtual;
	struct dumped_thread *carrier, *mounted; // each of the two points to the other
	const struct virtual_thread *unmounted;	 // in the dump's scan, which has its frames

	// Its Java frames, leaf first. A thread that is in Java code, or keeps returning to it, can
	// be walked only from its registers, and has none here. A mounted virtual thread has its
	// carrier's frames too, and the carrier has none.
	struct raw_frames frames;
	bool walked, truncated;

	enum dumped_wait wait;
	uint64_t object; // what it waits for, where that was at the time
	uint64_t klass, monitor;
	const char *class_name;	      // of the object, as the JVM spells it; or NULL
	struct lock_owner lock_owner; // as the JVM has it
	struct dumped_thread *owner;  // of that lock, or NULL
	char *absent_owner;	      // else the name of an owner that is not in the dump, or NULL
	unsigned deadlock;	      // the number of its cycle, from 1; or 0
	unsigned waiters;	      // for the locks that it owns
};

// If a JVM has more virtual threads than this, a dump has only a sample of them.
#define MAX_DUMPED_VIRTUAL_THREADS (1 << 18)

struct thread_dump {
	VEC(struct dumped_thread) threads; // oldest first, and those that are not mounted last
	unsigned deadlocks;
	bool disturbed; // some were read during a collection, which did not end in time
	struct virtual_scan virtual_threads;
	uint32_t one_in;	       // of the unmounted threads, one in this many is there
	struct error *virtual_failure; // why no unmounted thread is there, or NULL
	struct intern class_names;
};

// `objects` is NULL if the JVM has no virtual threads.
void thread_dump_read(pid_t pid, struct heap *heap, const struct code_cache *cache,
		      struct virtual_objects *objects, uint32_t max_depth, struct thread_dump *ret);
void thread_dump_clear(struct thread_dump *dump);
#define cleanup_thread_dump_clear thread_dump_clear
