// How a thread finds its own JavaThread. The JVM keeps it under a pthread key, and where that is
// depends on the C library and on the key's number, so it is searched for in a live thread.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

// In bytes from the thread pointer: the JavaThread is at *(slot), or at *(*(table) + slot).
struct thread_slot {
	int32_t table, slot;
};

// All zero if it was not found.
struct thread_slot thread_slot_find(const struct hotspot *jvm);

struct keyed_thread {
	uint64_t pthread;
	uint64_t value; // what it has under the key
};

// The same for any key, from two threads.
struct thread_slot thread_slot_search(const struct memory *memory,
				      const struct keyed_thread threads[2]);
