#include "query/output_memory.h"

#include "base/map.h"
#include "base/units.h"

#include <errno.h>

// These are the measured sizes of a node in the call tree behind a flame graph, and of a frame in
// the stacks of a JFR file, which the JFR writer holds in full.
#define BYTES_PER_NODE 96
#define BYTES_PER_JFR_FRAME 40
// Nodes are counted by the hashes of their paths, of which one in 64 is kept.
#define SAMPLING_BITS 6

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ (value + 1)) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

static void add_paths(struct map *paths, uint64_t root, struct stack stack, bool reverse)
{
	uint64_t hash = mix(0, root);
	for (size_t i = 0; i < stack.depth; i++) {
		hash = mix(hash, stack.frames[reverse ? stack.depth - 1 - i : i]);
		if (!(hash >> (64 - SAMPLING_BITS)))
			map_insert(paths, hash);
	}
}

struct error *output_memory_check(const struct query *query, const struct profile *profile)
{
	if (!query->max_memory)
		return NULL;
	// A root frame for a label's value makes a copy of a stack for each value that has it.
	const struct view *view = &query->view;
	bool has_roots =
		query->by || view->threads || view->pools || profile_has_several_processes(profile);
	CLEANUP(map_clear) struct map stacks = {0};
	CLEANUP(map_clear) struct map paths = {0};
	size_t frames = 0;
	VEC_FOREACH(sample, &profile->samples) {
		uint32_t root = has_roots ? sample->labels : 0;
		if (map_insert(&stacks, (uint64_t)sample->stack << 32 | root)->number++)
			continue;
		struct stack stack = profile_stack(profile, sample->stack);
		frames += stack.depth;
		add_paths(&paths, root, stack, view->reverse);
		size_t output = query->wants_jfr ? frames * BYTES_PER_JFR_FRAME
						 : (paths.count << SAMPLING_BITS) * BYTES_PER_NODE;
		if (frames * sizeof(*stack.frames) > query->max_memory ||
		    output > 2 * query->max_memory)
			return error_hint(
				error_errno(EFBIG, "writing so many stacks would take more than %s",
					    size_format(2 * query->max_memory).text),
				"ask for a shorter range, select by a label, or use `smolder "
				"query`");
	}
	return NULL;
}
