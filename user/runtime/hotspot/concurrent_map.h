// Reads a java.util.concurrent.ConcurrentHashMap while the JVM goes on changing it. An entry that
// stays in the map throughout is found, also during a resize, but only if no collection comes
// between: compare heap_epoch before and after. Only the thread that owns the JVM's handle may call
// this.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/virtual_threads.h"

struct concurrent_entry {
	uint64_t key; // the object
	uint32_t hash;
};

DEFINE_VEC(concurrent_entries, struct concurrent_entry)

// Returns the map behind a set from ConcurrentHashMap.newKeySet, or 0.
uint64_t concurrent_map_of_set(struct heap *heap, uint64_t set);
uint64_t concurrent_map_size(struct heap *heap, uint64_t map);

// Appends the entries in the range until `entries` holds `limit`. It returns how many buckets it
// has looked at. Where it finds no node at a node's address, it appends an entry whose key is 0.
size_t concurrent_map_list(struct heap *heap, uint64_t map, struct hash_range range, size_t limit,
			   struct concurrent_entries *entries);
