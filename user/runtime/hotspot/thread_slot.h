// Finds out how a thread gets to its own JavaThread. The JVM keeps that under a pthread key, whose
// place depends on the C library and on the key's number, so it is searched for in live threads.
// walk_config.c calls this, on the thread that owns the JVM's handle.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

// In bytes from the thread pointer: the JavaThread is at *(slot), or at *(*(table) + slot).
struct thread_slot {
	int32_t table, slot;
};

// All zero if it was not found.
struct thread_slot thread_slot_find(const struct hotspot *jvm);

// What tells a JavaThread from the JVM's own threads, which are under the same key: the 32 bits of
// JavaThread::_terminated while the thread lives.
struct thread_marker {
	uint32_t offset, value;
};

// All zero if it was not found.
struct thread_marker thread_marker_find(const struct hotspot *jvm);

struct keyed_thread {
	uint64_t pthread;
	uint64_t value; // what it has under the key
};

// The same for any key, from two threads.
struct thread_slot thread_slot_search(const struct memory *memory,
				      const struct keyed_thread threads[2]);
