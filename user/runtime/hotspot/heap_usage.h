// Reads how much of a JVM's heap is in use, and how much its direct buffers hold, from the JVM's
// own counters. That takes a few reads, however large the heap is. Only the thread that owns the
// JVM's handle may call it.
#pragma once

#include "runtime/hotspot/subclasses.h"

// Returns the bytes that hold objects, dead or alive, as the MemoryMXBean gives them. It returns
// false for a collector that it does not know.
bool heap_usage_read(const struct hotspot *jvm, uint64_t *ret_bytes);

// Remembers the search for java.nio.Bits, which the JVM loads late. Zero-initialise it.
struct direct_usage {
	struct subclass_cursor classes;
	struct static_field reserved;
	uint64_t last_bytes;
};

// Returns what counts against -XX:MaxDirectMemorySize.
uint64_t direct_usage_read(struct heap *heap, struct direct_usage *usage);
