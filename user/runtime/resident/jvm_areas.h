// Finds what a HotSpot JVM has mapped for itself: its heap, code cache, metaspace and the
// collector's tables. The reader of `rss` calls it, on the thread that owns the JVM's handle.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/resident/areas.h"

// Claims the heap and the code cache, whose bounds the JVM exports. It returns how many times each
// page of the heap is mapped.
unsigned jvm_claim_exported(const struct heap *heap, struct areas *areas);

// The JVM does not export where metaspace and the collector's tables are. They are searched for
// among what is unclaimed, so call these two functions after all exact claims.

// Metaspace is the memory that holds the JVM's own objects for classes and methods.
void jvm_claim_metaspace(const struct heap *heap, struct areas *areas);

// The collector's tables are what its own C++ objects point to. They never move, so `tables` is
// filled only if it is empty.
void jvm_claim_collector(const struct heap *heap, struct areas *areas, struct u64_vec *tables);
