// Finds where the threads of a process keep their values of a pthread key. The place depends on the
// C library and on the key's number, so it is searched for in live threads. The runtimes call this
// to tell BPF how a thread gets to its own record, and any thread may do so.
#pragma once

#include "symbolizer/memory.h"

// In bytes from the thread pointer: the value is at *(slot), or at *(*(table) + slot).
struct thread_slot {
	int32_t table, slot;
};

struct keyed_thread {
	uint64_t pthread;
	uint64_t value; // what it has under the key
};

// Returns all zeros if the slot was not found. Where a process has only one thread, give that
// twice.
struct thread_slot pthread_key_search(const struct memory *memory,
				      const struct keyed_thread threads[2]);
