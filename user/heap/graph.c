#include "heap/graph.h"

#include <sys/mman.h>

#define HUGE_PAGE_SIZE (2 << 20)
#define PREFETCH_DISTANCE 16

struct graph *graph_create(const struct budget *budget)
{
	struct graph *graph = xcalloc(1, sizeof(*graph));
	graph->budget = *budget;
	places_init(&graph->places, budget->bytes);
	graph_add(graph, 0, shapes_add(&graph->shapes, ""), 0, 0);
	return graph;
}

void graph_destroy(struct graph *graph)
{
	if (!graph)
		return;
	shapes_clear(&graph->shapes);
	VEC_FREE(&graph->nodes);
	VEC_FREE(&graph->slots);
	VEC_FREE(&graph->roots);
	places_clear(&graph->places);
	VEC_FREE(&graph->node_places);
	free(graph);
}

static size_t memory_beside_nodes(const struct graph *graph)
{
	return shapes_memory(&graph->shapes) + places_memory(&graph->places) +
	       graph->roots.count * sizeof(struct root);
}

bool graph_has_room(const struct graph *graph, uint64_t nodes, uint64_t slots)
{
	struct graph_size size = {graph->nodes.count + nodes, graph->slots.count + slots};
	return !graph->places.overflowed && budget_allows(&graph->budget, size) &&
	       budget_estimate(size) + memory_beside_nodes(graph) <= graph->budget.bytes;
}

size_t graph_memory(const struct graph *graph)
{
	return graph->nodes.count * sizeof(struct node) +
	       (graph->slots.count + graph->node_places.count) * sizeof(uint32_t) +
	       memory_beside_nodes(graph);
}

// The advice covers the block's first and last page too. Otherwise it would split the mapping, and
// realloc would have to copy it.
static void prefer_huge_pages(void *memory, size_t size)
{
	size_t slack = (uintptr_t)memory % getpagesize();
	if (size >= 2 * HUGE_PAGE_SIZE)
		madvise((char *)memory - slack, size + slack, MADV_HUGEPAGE);
}

uint32_t *graph_allocate_numbers(size_t count)
{
	uint32_t *numbers = xcalloc(count + 1, sizeof(*numbers));
	prefer_huge_pages(numbers, (count + 1) * sizeof(*numbers));
	return numbers;
}

void graph_reserve(struct graph *graph, struct graph_size size)
{
	VEC_RESERVE(&graph->nodes, size.objects);
	VEC_RESERVE(&graph->node_places, size.objects);
	VEC_RESERVE(&graph->slots, size.slots);
	prefer_huge_pages(graph->nodes.items, graph->nodes.capacity * sizeof(struct node));
	prefer_huge_pages(graph->node_places.items, graph->node_places.capacity * sizeof(uint32_t));
	prefer_huge_pages(graph->slots.items, graph->slots.capacity * sizeof(uint32_t));
}

void graph_remove(struct graph *graph, uint32_t first, uint32_t end)
{
	uint32_t *places = graph->node_places.items;
	for (uint32_t node = first; node < MIN(end, graph->nodes.count); node++) {
		places_set_start(&graph->places, places[node], false);
		places[node] = 0;
	}
	while (graph->nodes.count > 1 && !places[graph->nodes.count - 1])
		graph->slots.count = graph->nodes.items[--graph->nodes.count].first_slot;
	graph->node_places.count = graph->nodes.count;
}

// Finds a node by how many objects start at lower places.
struct index {
	const uint64_t *starts;
	uint32_t *ranks; // of the first place of each word of `starts`
	uint32_t *nodes; // by rank, from 1
};

static uint32_t rank_of(const struct index *index, uint32_t place)
{
	uint64_t up_to_it = index->starts[place / 64] << (63 - place % 64);
	return up_to_it >> 63 ? index->ranks[place / 64] + __builtin_popcountll(up_to_it) : 0;
}

// This makes two passes, so that each can prefetch what it needs well ahead.
static void link_slots(const struct index *index, uint32_t *slots, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t ahead = slots[MIN(i + PREFETCH_DISTANCE, count - 1)];
		__builtin_prefetch(&index->starts[ahead / 64]);
		__builtin_prefetch(&index->ranks[ahead / 64]);
		slots[i] = rank_of(index, slots[i]);
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(&index->nodes[slots[MIN(i + PREFETCH_DISTANCE, count - 1)]]);
		slots[i] = index->nodes[slots[i]];
	}
}

void graph_link(struct graph *graph)
{
	const struct u64_vec *starts = &graph->places.starts;
	CLEANUP(free) uint32_t *ranks = graph_allocate_numbers(starts->count);
	for (size_t i = 0; i < starts->count; i++)
		ranks[i + 1] = ranks[i] + __builtin_popcountll(starts->items[i]);
	CLEANUP(free) uint32_t *nodes = graph_allocate_numbers(ranks[starts->count]);
	struct index index = {starts->items, ranks, nodes};
	for (uint32_t node = 1; node < graph->nodes.count; node++)
		nodes[rank_of(&index, graph->node_places.items[node])] = node;
	nodes[0] = 0;

	link_slots(&index, graph->slots.items, graph->slots.count);
	VEC_FOREACH(root, &graph->roots)
		root->target = nodes[rank_of(&index, root->target)];
	places_clear(&graph->places);
	VEC_FREE(&graph->node_places);
}
