#include "heap/dominators.h"
#include "support/check.h"

#define MAX_NODES 40

static uint64_t address_of(uint32_t node)
{
	return node ? 0x7f0000000000 + 40000ULL * node : 0;
}

static struct graph *empty_graph(uint64_t budget)
{
	struct graph *graph = graph_create(&(struct budget){budget});
	shapes_add(&graph->shapes, "[Ljava/lang/Object;");
	return graph;
}

static void add_node(struct graph *graph, const uint32_t *targets, uint32_t count)
{
	uint32_t *slots = graph_add(graph, 8ULL * graph->nodes.count, 1, 2, count);
	for (uint32_t i = 0; i < count; i++)
		slots[i] = places_add(&graph->places, 8ULL * targets[i]);
}

static void add_root(struct graph *graph, uint32_t node, enum root_kind kind)
{
	VEC_PUSH(&graph->roots, {places_add(&graph->places, 8ULL * node), kind});
}

// Node 0 has an edge to each root.
static uint64_t reach_without(const uint64_t *edges, uint32_t absent)
{
	uint64_t reached = 1;
	for (uint64_t before = 0; reached != before;) {
		before = reached;
		for (uint32_t node = 0; node < MAX_NODES; node++)
			if (reached >> node & 1)
				reached |= edges[node] & ~(1ULL << absent);
	}
	return reached;
}

static void check_random_graph(uint64_t *seed)
{
	CLEANUP(graph_destroy) struct graph *graph = empty_graph(1 << 30);
	uint32_t count = 2 + random_below(seed, MAX_NODES - 1), most = 2 + random_below(seed, 4);
	uint64_t edges[MAX_NODES] = {0};
	for (uint32_t node = 1; node < count; node++) {
		uint32_t degree = random_below(seed, most);
		uint32_t *slots = graph_add(graph, address_of(node), 1, 2, degree);
		for (uint32_t i = 0; i < degree; i++) {
			uint32_t target = random_below(seed, count);
			edges[node] |= 1ULL << target;
			slots[i] = places_add(&graph->places, address_of(target));
		}
		if (node == 1 || !random_below(seed, 15)) {
			edges[0] |= 1ULL << node;
			VEC_PUSH(&graph->roots,
				 {places_add(&graph->places, address_of(node)), ROOT_JNI});
		}
	}
	graph_link(graph);
	CLEANUP(dominators_clear) struct dominators found;
	cr_assert(dominators_find(graph, &found));

	// By definition, a node dominates those that cannot be reached without it.
	uint64_t reached = reach_without(edges, 63), dominated[MAX_NODES] = {0};
	cr_assert_eq(found.count, (uint32_t)__builtin_popcountll(reached));
	for (uint32_t number = 1; number < found.count; number++)
		for (uint32_t above = number; above; above = found.dominators[above])
			dominated[found.nodes[above]] |= 1ULL << found.nodes[number];
	for (uint32_t node = 1; node < count; node++)
		if (dominated[node] != (reached & ~reach_without(edges, node)))
			cr_assert_fail("node %u of %u", node, count);
}

Test(dominators, agree_with_the_definition_on_random_graphs)
{
	uint64_t seed = 16;
	for (int i = 0; i < 2000; i++)
		check_random_graph(&seed);
}

// This graph would overflow the stack of a recursive search, and take hours in a quadratic search.
Test(dominators, a_long_queue_whose_items_are_also_in_an_array_is_no_harder)
{
	const uint32_t length = 1000000, first_link = 3, first_item = first_link + length;
	CLEANUP(graph_destroy) struct graph *graph = empty_graph(1 << 30);
	CLEANUP(free) uint32_t *items = xcalloc(length, sizeof(*items));
	for (uint32_t i = 0; i < length; i++)
		items[i] = first_item + i;
	add_node(graph, (uint32_t[]){first_link, 2}, 2);
	add_node(graph, items, length);
	for (uint32_t i = 0; i < length; i++)
		add_node(graph, (uint32_t[]){i + 1 < length ? first_link + i + 1 : 0, items[i]}, 2);
	for (uint32_t i = 0; i < length; i++)
		add_node(graph, NULL, 0);
	add_root(graph, 1, ROOT_JNI);
	graph_link(graph);
	CLEANUP(dominators_clear) struct dominators found;
	cr_assert(dominators_find(graph, &found));

	uint32_t wrong = 0;
	for (uint32_t number = 2; number < found.count; number++) {
		uint32_t node = found.nodes[number];
		bool is_later_link = node > first_link && node < first_item;
		wrong += found.nodes[found.dominators[number]] != (is_later_link ? node - 1 : 1);
	}
	cr_expect(found.count == first_item + length && !wrong);
}

Test(dominators, a_later_kind_of_root_takes_nothing_from_an_earlier_one)
{
	CLEANUP(graph_destroy) struct graph *graph = empty_graph(1 << 30);
	add_node(graph, (uint32_t[]){2}, 1);
	add_node(graph, (uint32_t[]){3}, 1);
	add_node(graph, NULL, 0);
	add_node(graph, (uint32_t[]){3}, 1);
	add_root(graph, 4, ROOT_STACK);
	add_root(graph, 2, ROOT_STACK);
	add_root(graph, 1, ROOT_JNI);
	graph_link(graph);
	CLEANUP(dominators_clear) struct dominators found;
	cr_assert(dominators_find(graph, &found));
	cr_expect_arr_eq(found.nodes, ((uint32_t[]){0, 1, 2, 3, 4}), 5 * sizeof(uint32_t));
	cr_expect_arr_eq(found.dominators, ((uint32_t[]){0, 0, 1, 2, 0}), 5 * sizeof(uint32_t));
}

Test(dominators, a_tangled_graph_is_refused_at_its_budget)
{
	enum {
		COUNT = 1000
	};
	// The slots take 4 MB, and the edges back to earlier nodes would take as much again.
	CLEANUP(graph_destroy) struct graph *graph = empty_graph(6 << 20);
	uint32_t all[COUNT];
	for (uint32_t i = 0; i < COUNT; i++)
		all[i] = i + 1;
	for (uint32_t i = 0; i < COUNT; i++)
		add_node(graph, all, COUNT);
	add_root(graph, 1, ROOT_JNI);
	graph_link(graph);
	CLEANUP(dominators_clear) struct dominators found;
	cr_expect_not(dominators_find(graph, &found));
}
