// This is Lengauer and Tarjan's algorithm with simple path compression. The variant that looks for
// nearest common ancestors is shorter, but takes quadratic time on a linked queue whose items are
// also in a map. Arrays whose uses do not overlap share their memory.
#include "heap/dominators.h"

#include <string.h>

// This stands in place of a number for an object that is a root, so that other paths to it are
// ignored.
#define RESERVED UINT32_MAX
#define ARRAYS_PER_NODE 6

struct pending_root {
	uint32_t node, field;
};

DEFINE_VEC(pending_vec, struct pending_root)

// A reference from a higher number to a lower one.
struct back_edge {
	uint32_t from, next;
};

struct search {
	struct graph *graph;
	struct dominators *found;
	struct pending_vec pending[ROOT_KIND_COUNT];
	struct u32_vec keys; // the slots of thread-locals' keys
	uint32_t kind_start; // the first number of the present kind of root

	uint32_t *numbers; // by node
	uint32_t *cursors; // the next slot to follow
	uint32_t *semis;   // the semidominators, so far by the edges from lower numbers
	uint32_t *heads;   // of the list of back edges to each
	VEC(struct back_edge) back_edges;
	uint64_t room; // the bytes that the lists may still take
	bool is_full;
};

static void cleanup_search(struct search *search)
{
	for (int kind = 0; kind < ROOT_KIND_COUNT; kind++)
		VEC_FREE(&search->pending[kind]);
	VEC_FREE(&search->keys);
	VEC_FREE(&search->back_edges);
	free(search->numbers);
	free(search->cursors);
	free(search->semis);
	free(search->heads);
}

static bool take_room(struct search *search, size_t bytes)
{
	search->is_full |= search->room < bytes;
	search->room -= search->is_full ? 0 : bytes;
	return !search->is_full;
}

static void add_pending(struct search *search, enum root_kind kind, uint32_t node, uint32_t field)
{
	if (node && !search->numbers[node] &&
	    take_room(search, sizeof(struct pending_root) + sizeof(struct reached_root)))
		VEC_PUSH(&search->pending[kind], {node, field});
}

static uint32_t strong_slots_end(const struct graph *graph, uint32_t node)
{
	uint64_t end = graph->nodes.items[node].first_slot +
		       (uint64_t)graph_shape(graph, node)->strong_count;
	return MIN(end, graph_slots_end(graph, node));
}

static void add_tail(struct search *search, uint32_t node)
{
	const struct graph *graph = search->graph;
	const struct shape *shape = graph_shape(graph, node);
	uint32_t first = graph->nodes.items[node].first_slot, end = graph_slots_end(graph, node);
	for (uint32_t slot = strong_slots_end(graph, node); slot < end; slot++) {
		bool is_named = shape->tail == ROOT_STATIC && slot - first < shape->field_count;
		if (shape->role == ROLE_THREAD_LOCAL_ENTRY) {
			if (take_room(search, sizeof(slot)))
				VEC_PUSH(&search->keys, slot);
		} else if (shape->tail != ROOT_NONE) {
			add_pending(
				search, shape->tail, graph->slots.items[slot],
				is_named ? shapes_field(&graph->shapes, shape, slot - first)->name
					 : 0);
		}
	}
}

static uint32_t enter(struct search *search, uint32_t node, uint32_t parent)
{
	struct dominators *found = search->found;
	uint32_t number = found->count++;
	search->numbers[node] = number;
	found->nodes[number] = node;
	found->parents[number] = search->semis[number] = parent;
	search->cursors[number] = search->graph->nodes.items[node].first_slot;
	const struct shape *shape = graph_shape(search->graph, node);
	if (shape->tail != ROOT_NONE || shape->role == ROLE_THREAD_LOCAL_ENTRY)
		add_tail(search, node);
	return number;
}

// Returns what the slot is to hold.
static uint32_t add_edge(struct search *search, uint32_t from, uint32_t to)
{
	if (to == RESERVED || to < search->kind_start || to == from || !search->semis[to])
		return 0;
	if (from < to) {
		search->semis[to] = MIN(search->semis[to], from);
	} else if (take_room(search, sizeof(struct back_edge))) {
		VEC_PUSH(&search->back_edges, {from, search->heads[to]});
		search->heads[to] = search->back_edges.count;
	}
	return to;
}

// Follows the node's slots up to the first new object, and returns the number to go on from.
static uint32_t advance(struct search *search, uint32_t number)
{
	const struct graph *graph = search->graph;
	uint32_t *slots = graph->slots.items;
	uint32_t end = strong_slots_end(graph, search->found->nodes[number]);
	for (uint32_t slot = search->cursors[number]; slot < end; slot++) {
		uint32_t ahead = slots[MIN(slot + 8, end - 1)], target = slots[slot];
		__builtin_prefetch(&search->numbers[ahead]);
		__builtin_prefetch(&graph->nodes.items[ahead]);
		if (!target)
			continue;
		if (!search->numbers[target]) {
			search->cursors[number] = slot + 1;
			return slots[slot] = enter(search, target, number);
		}
		slots[slot] = add_edge(search, number, search->numbers[target]);
	}
	return search->found->parents[number];
}

static void reserve(struct search *search, struct pending_vec *roots)
{
	size_t kept = 0;
	VEC_FOREACH(root, roots) {
		if (!search->numbers[root->node]) {
			search->numbers[root->node] = RESERVED;
			roots->items[kept++] = *root;
		}
	}
	roots->count = kept;
}

static int compare_field_names(const void *a, const void *b, void *shapes)
{
	return strcmp(shapes_name(shapes, ((const struct pending_root *)a)->field),
		      shapes_name(shapes, ((const struct pending_root *)b)->field));
}

static void search_kind(struct search *search, enum root_kind kind, bool is_reserved)
{
	CLEANUP(vec_free) struct pending_vec roots = search->pending[kind];
	search->pending[kind] = (struct pending_vec){0};
	// Addresses change, so only names give the same order in two readings.
	if (kind == ROOT_STATIC)
		qsort_r(roots.items, roots.count, sizeof(*roots.items), compare_field_names,
			&search->graph->shapes);
	if (!is_reserved)
		reserve(search, &roots);
	search->kind_start = search->found->count;
	VEC_FOREACH(root, &roots) {
		uint32_t number = enter(search, root->node, 0);
		VEC_PUSH(&search->found->roots, {number, root->field, kind});
		while (number)
			number = advance(search, number);
	}
}

static void search_all(struct search *search)
{
	VEC_FOREACH(root, &search->graph->roots)
		add_pending(search, root->kind, root->target, 0);
	// Nearly every object leads to some thread and to some class. That must not make the object
	// their dominator.
	bool is_reserved[ROOT_KIND_COUNT] = {[ROOT_THREAD] = true, [ROOT_CLASS] = true};
	reserve(search, &search->pending[ROOT_THREAD]);
	reserve(search, &search->pending[ROOT_CLASS]);
	VEC_FOREACH(root, &search->pending[ROOT_CLASS])
		if (graph_shape(search->graph, root->node)->tail == ROOT_STATIC)
			add_tail(search, root->node);

	for (int kind = 0; kind < ROOT_KIND_COUNT && !search->is_full; kind++) {
		if (!search->pending[kind].count)
			continue;
		search_kind(search, kind, is_reserved[kind]);
		is_reserved[kind] = false;
		kind = -1; // it may have found roots of an earlier kind
	}
	uint32_t *slots = search->graph->slots.items;
	VEC_FOREACH(slot, &search->keys)
		slots[*slot] = search->numbers[slots[*slot]];
}

// The numbers above the current number, each linked to an ancestor in the search.
struct forest {
	uint32_t *ancestors;
	uint32_t *labels; // the one with the least semidominator on the way to that ancestor
	const uint32_t *semis;
};

// Returns the number with the least semidominator on the path from `number` up to, but without, the
// first that is at most `limit`. The way back down is kept in the links, because a path can be very
// long.
static uint32_t evaluate(const struct forest *forest, uint32_t number, uint32_t limit)
{
	uint32_t *ancestors = forest->ancestors, *labels = forest->labels;
	uint32_t below = 0;
	while (ancestors[number] > limit) {
		uint32_t above = ancestors[number];
		ancestors[number] = below;
		below = number;
		number = above;
	}
	while (below) {
		uint32_t next = ancestors[below];
		ancestors[below] = ancestors[number];
		if (forest->semis[labels[number]] < forest->semis[labels[below]])
			labels[below] = labels[number];
		number = below;
		below = next;
	}
	return labels[number];
}

static void find_dominators(struct search *search)
{
	struct dominators *found = search->found;
	uint32_t *semis = search->semis;
	struct forest forest = {search->numbers, search->heads, semis};
	memcpy(forest.ancestors, found->parents, found->count * sizeof(uint32_t));
	// An entry is first the head of its own bucket, then a link in another, then the answer.
	uint32_t *dominators = found->dominators = TAKE(search->cursors);
	memset(dominators, 0, found->count * sizeof(uint32_t));

	for (uint32_t number = found->count - 1; number; number--) {
		for (uint32_t member = dominators[number], next; member; member = next) {
			next = dominators[member];
			uint32_t least = evaluate(&forest, member, number);
			dominators[member] = semis[least] < number ? least : number;
		}
		uint32_t semi = semis[number];
		for (uint32_t edge = search->heads[number]; edge && semi;) {
			const struct back_edge *back = &search->back_edges.items[edge - 1];
			uint32_t other = semis[evaluate(&forest, back->from, number)];
			semi = MIN(semi, other);
			edge = back->next;
		}
		semis[number] = semi;
		forest.labels[number] = number;
		if (!semi || semi == found->parents[number]) {
			dominators[number] = semi;
		} else {
			dominators[number] = dominators[semi];
			dominators[semi] = number;
		}
	}
	for (uint32_t number = 1; number < found->count; number++)
		if (dominators[number] != semis[number])
			dominators[number] = dominators[dominators[number]];
}

bool dominators_find(struct graph *graph, struct dominators *ret)
{
	size_t count = graph->nodes.count;
	uint64_t needed = graph_memory(graph) + ARRAYS_PER_NODE * count * sizeof(uint32_t);
	*ret = (struct dominators){.count = 1};
	if (needed > graph->budget.bytes)
		return false;
	ret->nodes = graph_allocate_numbers(count);
	ret->parents = graph_allocate_numbers(count);
	CLEANUP(search)
	struct search search = {
		.graph = graph,
		.found = ret,
		.numbers = graph_allocate_numbers(count),
		.cursors = graph_allocate_numbers(count),
		.semis = graph_allocate_numbers(count),
		.heads = graph_allocate_numbers(count),
		.room = graph->budget.bytes - needed,
	};
	search_all(&search);
	if (!search.is_full)
		find_dominators(&search);
	return !search.is_full;
}

void dominators_clear(struct dominators *dominators)
{
	free(dominators->nodes);
	free(dominators->parents);
	free(dominators->dominators);
	VEC_FREE(&dominators->roots);
	*dominators = (struct dominators){0};
}
