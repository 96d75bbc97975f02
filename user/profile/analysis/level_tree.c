#include "profile/analysis/level_tree.h"

#include <string.h>

static uint32_t add_child(struct level_tree *tree, uint32_t parent, const char *name,
			  enum frame_kind kind)
{
	uint32_t id = intern_add(&tree->names, name, strlen(name));
	union map_value *child = map_insert(&tree->by_parent_and_name, (uint64_t)parent << 32 | id);
	if (!child->number) {
		child->number = tree->nodes.count;
		VEC_PUSH(&tree->nodes, {intern_data(&tree->names, id), kind, parent,
					.next_sibling = tree->nodes.items[parent].first_child});
		tree->nodes.items[parent].first_child = child->number;
	}
	return child->number;
}

void level_tree_add(struct level_tree *tree, enum level_side side, const struct profile *profile,
		    enum event_id id)
{
	if (!tree->nodes.count)
		VEC_PUSH(&tree->nodes, {"", FRAME_MARKER});
	const struct event *event = profile_find_event(profile, event_descriptor(id)->name);
	VEC_FOREACH(sample, &profile->samples) {
		if (&profile->events.items[sample->event] != event)
			continue;
		struct stack stack = profile_stack(profile, sample->stack);
		uint32_t node = 0;
		for (size_t i = 0;; i++) {
			tree->nodes.items[node].bytes[side] += sample->weight;
			tree->nodes.items[node].count[side] += sample->count;
			if (i == stack.depth)
				break;
			node = add_child(tree, node, profile_frame_name(profile, stack.frames[i]),
					 profile_frame(profile, stack.frames[i])->kind);
		}
		tree->nodes.items[node].own_count[side] += sample->count;
	}
}

void level_tree_clear(struct level_tree *tree)
{
	VEC_FREE(&tree->nodes);
	intern_clear(&tree->names);
	map_clear(&tree->by_parent_and_name);
}

uint32_t level_tree_child(const struct level_tree *tree, uint32_t parent, const char *name)
{
	uint32_t id = 0;
	if (!intern_find(&tree->names, name, strlen(name), &id))
		return 0;
	const union map_value *child =
		map_find(&tree->by_parent_and_name, (uint64_t)parent << 32 | id);
	return child ? child->number : 0;
}
