// Counts the objects and bytes of each class in a running JVM. The reader of the levels `heap` and
// `retained` calls it, on the thread that owns the JVM's handle.
#pragma once

#include "heap/budget.h"
#include "profile/model/profile.h"
#include "runtime/hotspot/objects/walker.h"

struct class_tally {
	const struct klass *klass; // NULL for the unused parts of allocation buffers
	uint64_t objects, bytes;
	uint64_t elements; // of arrays, and the words of chunks' stacks
};

struct census {
	VEC(struct class_tally) classes; // some have no objects
	struct walk_report report;
};

// The walker must outlive the result.
void census_take(struct walker *walker, struct census *ret);

static inline void cleanup_census_clear(struct census *census)
{
	VEC_FREE(&census->classes);
}

// Adds the event `heap`, with samples that are like `sample` in their time and labels.
void census_write(const struct census *census, struct sample sample, struct profile *profile);
// Returns how large the graph of this heap would be. It reads the fields of the classes.
struct graph_size census_graph_size(const struct census *census, struct klasses *klasses);
