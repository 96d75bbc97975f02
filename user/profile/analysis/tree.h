// Builds the call tree of one measure, merged by method (see profile/analysis/totals.h). The SVG
// writer calls it, on the thread that writes the output.
#pragma once

#include "profile/analysis/measure.h"

struct tree_node {
	uint32_t frame; // one of the frames merged here; 0 at the root
	uint32_t parent;
	uint32_t end; // the index after its last descendant
	uint64_t total;
	uint64_t interpreted, c1, inlined; // parts of `total`
};

// Node 0 is the root. A node is followed by its children, in order of name, each with its own
// descendants: the first child of node i is i + 1, and the sibling after a child is at its `end`.
struct tree {
	const struct profile *profile;
	VEC(struct tree_node) nodes;
};

// The profile must outlive the tree.
struct tree *tree_create(const struct measure *measure);
void tree_destroy(struct tree *tree);
DEFINE_CLEANUP(tree_destroy, struct tree *)

// Returns the kind that gives a node its colour. Where tiers mix, the node is inlined if a third of
// its total is inlined. Otherwise it is C1 or interpreted if half of its total is, and else C2.
enum frame_kind tree_node_kind(const struct tree *tree, const struct tree_node *node);
