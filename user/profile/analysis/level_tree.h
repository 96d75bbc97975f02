// Merges the stacks of a level into a tree, with the bytes and objects of each node, for one
// reading or for two. The text format and the analysis of memory call it, on any thread.
#pragma once

#include "base/map.h"
#include "profile/model/profile.h"

enum level_side {
	LEVEL_BEFORE,
	LEVEL_AFTER, // also the side of a single reading
	LEVEL_SIDE_COUNT
};

struct level_node {
	const char *name; // lives as long as the tree
	enum frame_kind kind;
	uint32_t parent;
	uint32_t first_child, next_sibling; // or 0
	// `bytes` and `count` include the node's descendants.
	uint64_t bytes[LEVEL_SIDE_COUNT], count[LEVEL_SIDE_COUNT], own_count[LEVEL_SIDE_COUNT];
};

// A zero-initialised tree is empty. Once anything was added, node 0 is the root, and a parent comes
// before its children.
struct level_tree {
	VEC(struct level_node) nodes;
	struct intern names;
	struct map by_parent_and_name;
};

// Adds the samples of the event with this id, if the profile has that event.
void level_tree_add(struct level_tree *tree, enum level_side side, const struct profile *profile,
		    enum event_id id);
void level_tree_clear(struct level_tree *tree);
#define cleanup_level_tree_clear level_tree_clear

// Returns the child with this name, or 0.
uint32_t level_tree_child(const struct level_tree *tree, uint32_t parent, const char *name);

static inline int64_t level_growth(const uint64_t values[LEVEL_SIDE_COUNT])
{
	return (int64_t)(values[LEVEL_AFTER] - values[LEVEL_BEFORE]);
}
