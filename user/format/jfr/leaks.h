// Pairs async-profiler's Malloc and Free events, which leaves the memory that was not freed.
// handlers.c calls it, on the thread that runs the import.
#pragma once

#include "base/map.h"
#include "profile/model/profile.h"

struct native_call {
	uint64_t address;
	struct sample sample; // its count is 0 for a free
};

// A zero-initialised struct is empty.
struct jfr_leaks {
	VEC(struct native_call) calls; // in no order
	size_t earlier_count;	       // how many calls the last pairing left
	bool saw_free;
};

// Leaves in `calls` only the allocations that have not been freed so far.
void jfr_leaks_drop_freed(struct jfr_leaks *leaks);
// Calls jfr_leaks_drop_freed if the calls have doubled since the last time. Call it only at the end
// of a chunk, because within a chunk a free can be listed before its allocation.
void jfr_leaks_end_chunk(struct jfr_leaks *leaks);
