// Defines the rows of `profile->pauses`. There is a row for each time that a runtime stopped all of
// a process's threads, which HotSpot calls a safepoint. The thread that owns the profile adds the
// rows.
#pragma once

#include "profile/model/profile.h"

struct pause {
	uint64_t start_ns;    // the Unix time at which the threads were asked to stop
	uint64_t reach_ns;    // how long it took until the last thread had stopped
	uint64_t duration_ns; // the whole length, which includes `reach_ns`
	uint32_t labels;      // of the process
	uint32_t cause;	      // a string id: the VM operation, such as G1CollectFull; or 0
	uint32_t gc_cause;    // a string id: why it collected, such as System.gc(); or 0
	// The labels and the stack of the thread that was the last to stop, or 0 if unknown.
	uint32_t late_labels, late_stack;
};

// The `gc_cause` of a full collection is spelled as in the GC log: "Full (Allocation Failure)".
#define PAUSE_FULL_GC_PREFIX "Full ("

#define LOSS_MERGED_PAUSES "pauses that are listed as part of another"
#define PAUSE_LIMIT 200000
#define LOSS_PAUSES "pauses that are not listed"

// Rows are in no particular order. At the limit, the pause counts as LOSS_PAUSES instead.
void profile_add_pause(struct profile *profile, const struct pause *pause);

// Whether most of the pause went to waiting for a thread to stop. Such a pause is not the fault of
// its operation, even if that is a collection.
static inline bool pause_is_slow_to_reach(const struct pause *pause)
{
	return pause->reach_ns > pause->duration_ns / 2;
}

// These say whether the pause's operation belongs to a garbage collection, and whether that was a
// full collection.
bool pause_is_gc(const struct profile *profile, const struct pause *pause);
bool pause_is_full_gc(const struct profile *profile, const struct pause *pause);
