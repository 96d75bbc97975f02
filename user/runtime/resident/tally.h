// Counts the resident pages of each area, and makes the counts add up to the kernel's own total.
// The reader of `rss` calls it, on any thread.
#pragma once

#include "runtime/resident/areas.h"

struct tally_row {
	enum memory_kind kind;
	const char *detail; // a file's name, which lives as long as the areas; or NULL
	uint64_t bytes;
};

struct tally {
	struct resident_size size;
	VEC(struct tally_row) rows; // a kind can have many
	bool is_estimate;	    // some areas were too large to look at each page
};

// What is unclaimed gets its kind from its mapping. It returns false if the process has exited.
bool tally_count(const struct areas *areas, struct tally *ret);

uint64_t tally_sum(const struct tally *tally, enum memory_kind kind);
// Gives up to `bytes` of one kind to another, and returns how many it has moved.
uint64_t tally_move(struct tally *tally, enum memory_kind from, enum memory_kind to,
		    uint64_t bytes);

static inline void cleanup_tally_clear(struct tally *tally)
{
	VEC_FREE(&tally->rows);
}
