// Finds what holds a process's memory, or what made it grow, from readings of its levels.
// `smolder memory` calls it, on the main thread.
//
// The Java heap is judged by `retained` alone, because its resident size and its classes grow with
// garbage too.
#pragma once

#include "profile/analysis/level_tree.h"
#include "profile/model/memory_kind.h"

struct kind_sizes {
	uint64_t bytes[MEMORY_KIND_COUNT];
};

// Start with a zeroed struct, and add the readings in the order of time.
struct memory_readings {
	VEC(struct kind_sizes) series; // every reading of `rss`
	struct level_tree rss, heap, retained;
};

// Adds all levels of a profile as one side. That side must still be empty.
void memory_readings_add(struct memory_readings *readings, enum level_side side,
			 const struct profile *profile);
// Adds a reading of `rss` only to `series`. Call it for the first and the last reading too.
void memory_readings_extend(struct memory_readings *readings, const struct profile *profile);
void memory_readings_clear(struct memory_readings *readings);

// Whether `retained` was read, and in a comparison on both sides.
bool memory_readings_know_heap(const struct memory_readings *readings);

static inline bool memory_readings_compare(const struct memory_readings *readings)
{
	return readings->series.count > 1;
}

struct memory_finding {
	enum memory_kind kind; // MEMORY_JAVA_HEAP for a holder of objects
	uint64_t bytes;	       // of growth, if readings are compared
	// The next two are nodes of `retained`, or 0. The holder is the field or the root below
	// which objects pile up. For direct buffers, it is what holds the buffers.
	uint32_t holder;
	uint32_t content; // the class that piles up there
	uint64_t count;	  // of its objects
};

DEFINE_VEC(memory_findings, struct memory_finding)

// Appends the findings, the largest first. There may be none.
void memory_find(const struct memory_readings *readings, struct memory_findings *findings);
