// Encodes a stored window, which is a list of tallies whose ids point into a dictionary. Samples,
// losses, warnings and properties all have this one shape, so windows merge without their
// dictionary. The other files of this folder call it, from any thread.
#pragma once

#include "base/reader.h"
#include "base/vec.h"

struct tally {
	uint32_t subject; // the tag of an event, a cause of loss, a warning or a property
	uint32_t labels;  // the tag of a label set
	uint32_t node;
	uint64_t count, weight;
};

// A zero-initialised list is empty.
struct tallies {
	VEC_FIELDS(struct tally)
	struct byte_vec chunks; // the window's details: see store/sqlite/chunks.h
};

void tallies_clear(struct tallies *tallies);
#define cleanup_tallies_clear tallies_clear

// Sorts the tallies, sums those with equal ids, and appends them and the chunks to `out`.
void tallies_write(struct tallies *tallies, struct byte_vec *out);
// Appends what tallies_write wrote, and returns false if that is damaged. The ids are not checked.
bool tallies_read(struct tallies *tallies, struct reader window);
