// Sums objects in a tree of frames, and turns that tree into the samples of a profile. The tree has
// a limited size, and what does not fit is counted in the nearest frame that does. retained.c calls
// it, on the thread that owns the profile.
#pragma once

#include "base/map.h"
#include "profile/model/profile.h"

#define PATH_TREE_MAX_DEPTH 128
#define PATH_TREE_MAX_SAMPLES 100000
// A step with its entry in the map, at the moment when both grow.
#define PATH_TREE_BYTES_PER_STEP 128

// A path is known by the index of its last step. Step 0 is the empty path.
struct step {
	uint32_t parent, frame;
	uint16_t depth;
	uint8_t role; // the caller's
	uint32_t objects;
	uint64_t bytes;
};

struct path_tree {
	VEC(struct step) steps;
	struct map by_parent_and_frame;
	size_t max_steps;
	bool is_cut;
};

void path_tree_init(struct path_tree *paths, size_t max_steps);
void path_tree_clear(struct path_tree *paths);
#define cleanup_path_tree_clear path_tree_clear

// Returns the path with one more frame, or the same path if a limit forbids that.
uint32_t path_tree_extend(struct path_tree *paths, uint32_t path, uint32_t frame, uint8_t role);

// Adds a sample like `sample` for each path that has objects, and warns if some were cut short.
void path_tree_write(struct path_tree *paths, struct sample sample, struct profile *profile);
