// Finds the pauses of one process that overlap a range of time. --ttsp and the report on requests
// call it, on the thread that writes the output.
#pragma once

#include "base/map.h"
#include "profile/model/pause.h"

struct indexed_pause {
	uint64_t process; // a hash of its host and its pid
	const struct pause *pause;
};

struct pause_index {
	const struct profile *profile;
	VEC(struct indexed_pause) sorted; // by process, and then by time
	struct map processes;		  // by label set
};

struct pause_range {
	const struct indexed_pause *items;
	size_t count;
};

// The profile must outlive the index, and get no more pauses.
struct pause_index pause_index_make(const struct profile *profile);
void pause_index_clear(struct pause_index *index);

// Returns the pauses in the order of time. `labels` are those of a sample or a request of the
// process.
struct pause_range pause_index_find(struct pause_index *index, uint32_t labels, uint64_t from_ns,
				    uint64_t to_ns);
