#include "heap/path_tree.h"

#include "base/alloc.h"
#include "base/units.h"

// The first frames name the roots, and must be there however full the tree is.
#define ROOT_DEPTH 2

void path_tree_init(struct path_tree *paths, size_t max_steps)
{
	*paths = (struct path_tree){.max_steps = max_steps};
	VEC_PUSH(&paths->steps, {0});
}

void path_tree_clear(struct path_tree *paths)
{
	VEC_FREE(&paths->steps);
	map_clear(&paths->by_parent_and_frame);
}

uint32_t path_tree_extend(struct path_tree *paths, uint32_t path, uint32_t frame, uint8_t role)
{
	uint64_t key = (uint64_t)path << 32 | frame;
	const union map_value *known = map_find(&paths->by_parent_and_frame, key);
	if (known)
		return known->number;
	uint16_t depth = paths->steps.items[path].depth;
	if (depth == PATH_TREE_MAX_DEPTH ||
	    (depth >= ROOT_DEPTH && paths->steps.count >= paths->max_steps)) {
		paths->is_cut = true;
		return path;
	}
	VEC_PUSH(&paths->steps, {path, frame, depth + 1, role});
	return map_insert(&paths->by_parent_and_frame, key)->number = paths->steps.count - 1;
}

static size_t count_at_least(const uint64_t *totals, size_t count, uint64_t least)
{
	size_t found = 0;
	for (size_t i = 0; i < count; i++)
		found += totals[i] >= least;
	return found;
}

// Moves the smallest paths into their parents. Returns the size below which it did so, or 0.
static uint64_t merge_smallest(struct path_tree *paths)
{
	struct step *steps = paths->steps.items;
	size_t count = paths->steps.count;
	if (count <= PATH_TREE_MAX_SAMPLES)
		return 0;
	CLEANUP(free) uint64_t *totals = xcalloc(count, sizeof(*totals));
	for (size_t i = count - 1; i; i--)
		totals[steps[i].parent] += totals[i] += steps[i].bytes;
	uint64_t least = 16;
	while (count_at_least(totals, count, least) > PATH_TREE_MAX_SAMPLES)
		least *= 2;
	for (size_t i = count - 1; i; i--) {
		if (totals[i] >= least || !steps[i].parent)
			continue;
		steps[steps[i].parent].objects += steps[i].objects;
		steps[steps[i].parent].bytes += steps[i].bytes;
		steps[i].objects = 0;
	}
	return least;
}

void path_tree_write(struct path_tree *paths, struct sample sample, struct profile *profile)
{
	map_clear(&paths->by_parent_and_frame);
	uint64_t least = merge_smallest(paths);
	if (least)
		profile_warn(profile,
			     "`retained` has more than %s paths, so each path that holds less than "
			     "%s is "
			     "counted in the frame before it",
			     count_format(PATH_TREE_MAX_SAMPLES).text, size_format(least).text);
	if (paths->is_cut)
		profile_warn(profile,
			     "some paths of `retained` end early, at the limits of %d frames each "
			     "and %s in all; the last frame of such a path counts all the objects "
			     "that it holds",
			     PATH_TREE_MAX_DEPTH, count_format(paths->max_steps).text);
	VEC_FOREACH(last, &paths->steps) {
		if (!last->objects)
			continue;
		uint32_t frames[PATH_TREE_MAX_DEPTH];
		for (const struct step *step = last; step->depth;
		     step = &paths->steps.items[step->parent])
			frames[step->depth - 1] = step->frame;
		sample.stack = profile_add_stack(profile, frames, last->depth);
		sample.count = last->objects;
		sample.weight = last->bytes;
		profile_add_sample(profile, sample);
	}
}
