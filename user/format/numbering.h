// Numbers frames, libraries and other things in the order of their first use, for the tables of an
// output file. The writers call it, on the thread that writes the output.
#pragma once

#include "profile/model/profile.h"

// Maps ids of the profile to numbers from 1, so that whatever a view left unused stays out of the
// file. A zero-initialised numbering is empty.
struct numbering {
	struct u32_vec numbers; // by id
	struct u32_vec ids;	// by number - 1
};

static inline uint32_t numbering_add(struct numbering *numbering, uint32_t id)
{
	VEC_EXTEND(&numbering->numbers, (size_t)id + 1);
	if (!numbering->numbers.items[id]) {
		VEC_PUSH(&numbering->ids, id);
		numbering->numbers.items[id] = numbering->ids.count;
	}
	return numbering->numbers.items[id];
}

static inline void numbering_clear(struct numbering *numbering)
{
	VEC_FREE(&numbering->numbers);
	VEC_FREE(&numbering->ids);
}
