// Holds the objects of a heap and the references among them, and nothing of their contents. The
// reader of a running JVM or the reader of heap dumps fills it, and retained.h analyses it. One
// thread at a time may use it.
#pragma once

#include "base/alloc.h"
#include "heap/budget.h"
#include "heap/places.h"
#include "heap/shapes.h"

// Node 0 is not an object. It stands for null, and for the root above all roots.
struct node {
	uint32_t shape;
	uint32_t words;	     // its size, in units of 8 bytes
	uint32_t first_slot; // its slots end where those of the next node start
};

struct root {
	uint32_t target;
	enum root_kind kind;
};

// Slots and roots hold places until graph_link, and nodes after it. A slot that is null is kept, so
// that the position of a slot tells its field.
struct graph {
	struct budget budget;
	struct shapes shapes;
	VEC(struct node) nodes;
	struct u32_vec slots;
	VEC(struct root) roots;
	// These two last until graph_link.
	struct places places;
	struct u32_vec node_places; // 0 for a node that was removed
};

struct graph *graph_create(const struct budget *budget);
void graph_destroy(struct graph *graph);
DEFINE_CLEANUP(graph_destroy, struct graph *)

// Returns whether the budget covers the analysis of the graph as it is, with so many more nodes and
// slots. Ask before adding them.
bool graph_has_room(const struct graph *graph, uint64_t nodes, uint64_t slots);
// Allocates room for a graph of this size at once, which is faster than growing.
void graph_reserve(struct graph *graph, struct graph_size size);
size_t graph_memory(const struct graph *graph);

// Adds an object, and returns its slots for the caller to fill in before it adds another.
static inline uint32_t *graph_add(struct graph *graph, uint64_t address, uint32_t shape,
				  uint32_t words, uint32_t slot_count)
{
	uint32_t place = places_add(&graph->places, address);
	places_set_start(&graph->places, place, true);
	VEC_PUSH(&graph->node_places, place);
	VEC_PUSH(&graph->nodes, {shape, words, graph->slots.count});
	VEC_RESERVE(&graph->slots, slot_count);
	graph->slots.count += slot_count;
	return graph->slots.items + graph->slots.count - slot_count;
}

// Place 0 is ignored. A graph that has no room for its roots is refused before it is analysed.
static inline void graph_add_root(struct graph *graph, uint32_t place, enum root_kind kind)
{
	if (place && graph_has_room(graph, 0, 0))
		VEC_PUSH(&graph->roots, {place, kind});
}

static inline uint32_t graph_slots_end(const struct graph *graph, uint32_t node)
{
	return node + 1 < graph->nodes.count ? graph->nodes.items[node + 1].first_slot
					     : graph->slots.count;
}

static inline const struct shape *graph_shape(const struct graph *graph, uint32_t node)
{
	return &graph->shapes.list.items[graph->nodes.items[node].shape];
}

// Removes the nodes from `first` up to `end`, whose objects have moved. Their memory is reused only
// once no later node is left.
void graph_remove(struct graph *graph, uint32_t first, uint32_t end);

// Turns each place into the node that starts there, or into 0.
void graph_link(struct graph *graph);

// Allocates zeroed memory for an array that is read at random, in huge pages if the kernel gives
// them.
ALLOCATOR uint32_t *graph_allocate_numbers(size_t count);
