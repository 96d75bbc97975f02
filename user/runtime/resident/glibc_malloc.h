// Finds the memory of glibc's malloc, and how much of it is free, by reading its arenas from
// outside. It takes none of their locks, so it checks each link and tries a list again if it has
// changed. The reader of `rss` calls it, on any thread.
#pragma once

#include "runtime/resident/areas.h"

struct malloc_arenas {
	struct u64_vec addresses; // empty if the process does not use glibc's malloc
	uint64_t top_offset;	  // in a struct malloc_state; it differs between releases
	// Resident and free. As in mallinfo, what the threads' caches hold counts as in use.
	uint64_t free_bytes;
	bool free_is_partial; // the free lists were too long, or kept changing
};

// Finds the arenas, claims their heaps as MEMORY_MALLOC and walks their free lists.
void malloc_arenas_read(struct areas *areas, struct malloc_arenas *ret);
// Claims the blocks that have a mapping of their own. It searches all that is unclaimed, so call it
// late.
void malloc_claim_mapped_chunks(struct areas *areas);

static inline void cleanup_malloc_arenas_clear(struct malloc_arenas *arenas)
{
	VEC_FREE(&arenas->addresses);
}
