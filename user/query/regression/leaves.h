// Gives each stack of a deploy a leaf that both versions have, so that code can be compared even if
// the new version renames, moves or wraps it. Such code ends in the same leaves as before, and
// those leaves cost the same as before. regression.c and growth.c call it, on the thread that
// judges.
#pragma once

#include "query/regression/warm_samples.h"

// A leaf is a method, with the stacks in which it is the deepest method that both versions have.
struct leaf {
	bool is_in[SIDE_COUNT];
	double cpu_ns[SIDE_COUNT];
	uint64_t samples;
};

struct leaves {
	VEC(struct leaf) by_name; // by the string id of a frame's name
	struct u32_vec of_stack;  // by stack id: the leaf's name, or 0 if there is none
};

struct leaves leaves_find(const struct warm_samples *samples);
void leaves_clear(struct leaves *leaves);
#define cleanup_leaves_clear leaves_clear

// Returns the median, over the leaves, of the CPU time after the deploy divided by the CPU time
// before it. `among` chooses the leaves by name, or is NULL for all. The result is 0 if fewer than
// `least` of the leaves have enough samples.
double leaves_median_ratio(const struct leaves *leaves, const bool *among, size_t least);

static inline bool leaves_both_have(const struct leaves *leaves, uint32_t name)
{
	const struct leaf *leaf = &leaves->by_name.items[name];
	return leaf->is_in[SIDE_BEFORE] && leaf->is_in[SIDE_AFTER];
}
