// Finds out how a thread gets to its own JavaThread, which the JVM keeps under a pthread key.
// walk_config.c calls this, on the thread that owns the JVM's handle.
#pragma once

#include "runtime/pthread_key.h"
#include "symbolizer/hotspot/hotspot.h"

// Returns all zeros if the slot was not found.
struct thread_slot thread_slot_find(const struct hotspot *jvm);

// What tells a JavaThread from the JVM's own threads, which are under the same key: the 32 bits of
// JavaThread::_terminated while the thread lives.
struct thread_marker {
	uint32_t offset, value;
};

// Returns all zeros if the marker was not found.
struct thread_marker thread_marker_find(const struct hotspot *jvm);
