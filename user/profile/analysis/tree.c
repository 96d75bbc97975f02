#include "profile/analysis/tree.h"

#include "base/alloc.h"
#include "profile/analysis/totals.h"

// Ends the nodes of the path that lie deeper than `depth`.
static void close_path(struct tree *tree, struct u32_vec *path, size_t depth)
{
	while (path->count > depth)
		tree->nodes.items[path->items[--path->count]].end = tree->nodes.count;
}

// Stacks come sorted, so each shares a prefix with the one before, whose nodes `path` holds.
static void add_stack(struct tree *tree, const struct totals *totals, struct u32_vec *path,
		      const struct stack_total *total)
{
	struct stack stack = profile_stack(tree->profile, total->stack);
	uint32_t parent = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t frame = stack.frames[i];
		if (i == path->count ||
		    totals->method_of[tree->nodes.items[path->items[i]].frame] !=
			    totals->method_of[frame]) {
			close_path(tree, path, i);
			VEC_PUSH(path, tree->nodes.count);
			VEC_PUSH(&tree->nodes, {.frame = frame, .parent = parent});
		}
		parent = path->items[i];
		struct tree_node *node = &tree->nodes.items[parent];
		enum frame_kind kind = profile_frame(tree->profile, frame)->kind;
		node->total += total->amount;
		node->interpreted += kind == FRAME_INTERPRETED ? total->amount : 0;
		node->c1 += kind == FRAME_C1 ? total->amount : 0;
		node->inlined += kind == FRAME_INLINED ? total->amount : 0;
	}
	tree->nodes.items[0].total += total->amount;
}

struct tree *tree_create(const struct measure *measure)
{
	CLEANUP(totals_destroy) struct totals *totals = totals_create(measure);
	totals_sort_stacks(totals);

	struct tree *tree = xcalloc(1, sizeof(*tree));
	tree->profile = measure->profile;
	VEC_PUSH(&tree->nodes, {0});
	CLEANUP(vec_free) struct u32_vec path = {0};
	VEC_FOREACH(total, &totals->stacks)
		add_stack(tree, totals, &path, total);
	close_path(tree, &path, 0);
	tree->nodes.items[0].end = tree->nodes.count;
	return tree;
}

void tree_destroy(struct tree *tree)
{
	if (!tree)
		return;
	VEC_FREE(&tree->nodes);
	free(tree);
}

enum frame_kind tree_node_kind(const struct tree *tree, const struct tree_node *node)
{
	if (node == tree->nodes.items)
		return FRAME_MARKER;
	enum frame_kind kind = profile_frame(tree->profile, node->frame)->kind;
	if (!frame_kind_is_java(kind))
		return kind;
	if (node->inlined >= node->total / 3.0)
		return FRAME_INLINED;
	if (node->c1 >= node->total / 2.0)
		return FRAME_C1;
	if (node->interpreted >= node->total / 2.0)
		return FRAME_INTERPRETED;
	return kind == FRAME_JAVA ? FRAME_JAVA : FRAME_C2;
}
