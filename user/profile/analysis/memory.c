#include "profile/analysis/memory.h"

#include "base/text.h"

#define MIB (1LL << 20)

// In a single reading, an amount stands out if it reaches both this size and the resident size
// divided by this number.
#define LARGE_BYTES (32 * MIB)
#define LARGE_PARTS 10

// Growth that looks like a leak counts from these first sizes. It looks like a leak if objects pile
// up, or if it rises between all readings. Compilers and requests in flight cause swings of several
// megabytes, so any other growth must reach the larger size.
#define STEADY_HEAP_BYTES (2 * MIB)
#define STEADY_NATIVE_BYTES (4 * MIB)
#define SUDDEN_BYTES (16 * MIB)
#define PARTS_OF_WHOLE 200
#define MIN_STEADY_STEPS 3

// If the code cache grew by this much, the compilers were busy, and they can hold tens of megabytes
// from malloc for a while.
#define BUSY_COMPILER_BYTES (MIB / 2)
#define BUSY_COMPILER_FACTOR 3

// Objects count as piling up in a node if their number has grown by this much.
#define PILE_OBJECTS 8

#define DIRECT_BUFFER_CLASS "java.nio.DirectByteBuffer"
#define ROOT_OF_STACKS "[stack]"

void memory_readings_add(struct memory_readings *readings, enum level_side side,
			 const struct profile *profile)
{
	level_tree_add(&readings->rss, side, profile, EVENT_RSS);
	level_tree_add(&readings->heap, side, profile, EVENT_HEAP);
	level_tree_add(&readings->retained, side, profile, EVENT_RETAINED);
}

void memory_readings_extend(struct memory_readings *readings, const struct profile *profile)
{
	const struct event *event = profile_find_event(profile, event_descriptor(EVENT_RSS)->name);
	struct kind_sizes sizes = {0};
	VEC_FOREACH(sample, &profile->samples)
		if (&profile->events.items[sample->event] == event)
			sizes.bytes[memory_kind_of_stack(profile, sample->stack)] += sample->weight;
	VEC_PUSH(&readings->series, sizes);
}

void memory_readings_clear(struct memory_readings *readings)
{
	VEC_FREE(&readings->series);
	level_tree_clear(&readings->rss);
	level_tree_clear(&readings->heap);
	level_tree_clear(&readings->retained);
}

bool memory_readings_know_heap(const struct memory_readings *readings)
{
	const struct level_node *root = readings->retained.nodes.items;
	return root && root->bytes[LEVEL_AFTER] &&
	       (root->bytes[LEVEL_BEFORE] || !memory_readings_compare(readings));
}

// With a single reading, the side LEVEL_BEFORE is empty, so the "growth" is the size.
struct search {
	const struct memory_readings *readings;
	const struct level_node *nodes; // of `retained`
	bool compares;
	struct memory_findings *findings;
};

static int64_t least_bytes(const struct search *search, uint64_t whole, int64_t if_compared)
{
	uint64_t resident = search->readings->rss.nodes.items[0].bytes[LEVEL_AFTER];
	return search->compares ? MAX(if_compared, (int64_t)(whole / PARTS_OF_WHOLE))
				: MAX(LARGE_BYTES, (int64_t)(resident / LARGE_PARTS));
}

static uint32_t largest_child(const struct level_node *nodes, uint32_t parent)
{
	uint32_t best = 0;
	for (uint32_t node = nodes[parent].first_child; node; node = nodes[node].next_sibling)
		if (!best || level_growth(nodes[node].bytes) > level_growth(nodes[best].bytes))
			best = node;
	return best;
}

static bool is_pile(const struct level_node *node)
{
	return node->kind == FRAME_CLASS && level_growth(node->own_count) >= PILE_OBJECTS;
}

// Returns the field that holds a node, or else the class that the node's root holds.
static uint32_t holder_of(const struct level_node *nodes, uint32_t node)
{
	while (!frame_kind_is_java(nodes[node].kind) && nodes[nodes[node].parent].parent)
		node = nodes[node].parent;
	return node;
}

static uint32_t root_of(const struct level_node *nodes, uint32_t node)
{
	while (nodes[node].parent)
		node = nodes[node].parent;
	return node;
}

// A collection's internal nodes pile up together with its elements, but the class of the elements
// tells the user more.
static uint32_t content_of(const struct level_node *nodes, uint32_t pile)
{
	for (;;) {
		uint32_t child = largest_child(nodes, pile);
		if (!text_starts_with(nodes[pile].name, "java.util.") || !is_pile(&nodes[child]))
			return pile;
		pile = child;
	}
}

static void add_holder(const struct search *search, uint32_t node)
{
	const struct level_node *nodes = search->nodes;
	bool is_steady = is_pile(&nodes[node]) &&
			 !text_equals(nodes[root_of(nodes, node)].name, ROOT_OF_STACKS);
	int64_t bytes = level_growth(nodes[node].bytes);
	if (bytes < least_bytes(search, nodes[0].bytes[LEVEL_AFTER],
				is_steady ? STEADY_HEAP_BYTES : SUDDEN_BYTES))
		return;
	// Objects that have only moved to another holder are not growth.
	if (level_growth(nodes[0].bytes) < bytes / 2)
		return;
	struct memory_finding finding = {MEMORY_JAVA_HEAP, bytes, holder_of(nodes, node)};
	if (is_pile(&nodes[node])) {
		finding.content = content_of(nodes, node);
		finding.count = level_growth(nodes[finding.content].own_count);
	}
	VEC_PUSH(search->findings, finding);
}

// Descends from the roots until objects pile up, or until no single child is large enough.
static void find_holders(const struct search *search)
{
	const struct level_node *nodes = search->nodes;
	int64_t least = least_bytes(search, nodes[0].bytes[LEVEL_AFTER], STEADY_HEAP_BYTES);
	CLEANUP(vec_free) struct u32_vec pending = {0};
	VEC_PUSH(&pending, 0);
	while (pending.count) {
		uint32_t parent = pending.items[--pending.count];
		size_t before = pending.count;
		for (uint32_t node = is_pile(&nodes[parent]) ? 0 : nodes[parent].first_child; node;
		     node = nodes[node].next_sibling)
			if (level_growth(nodes[node].bytes) >= least)
				VEC_PUSH(&pending, node);
		if (pending.count == before && parent)
			add_holder(search, parent);
	}
}

static int64_t count_buffers(const struct level_tree *tree, uint32_t *ret_most)
{
	int64_t total = 0, most = 0;
	for (uint32_t node = 1; node < tree->nodes.count; node++) {
		int64_t count = level_growth(tree->nodes.items[node].own_count);
		if (!text_equals(tree->nodes.items[node].name, DIRECT_BUFFER_CLASS))
			continue;
		total += count;
		if (count > most) {
			most = count;
			*ret_most = node;
		}
	}
	return total;
}

// Returns false if the buffers are garbage, which the next collection frees.
static bool trace_buffers(const struct search *search, struct memory_finding *finding)
{
	uint32_t unused = 0;
	if (!memory_readings_know_heap(search->readings))
		return true;
	if (count_buffers(&search->readings->retained, &finding->content) <= 0) {
		finding->content = 0;
		return count_buffers(&search->readings->heap, &unused) <= 0;
	}
	const struct level_node *nodes = search->nodes;
	finding->count = level_growth(nodes[finding->content].own_count);
	uint32_t pile = finding->content;
	for (uint32_t node = pile; node; node = nodes[node].parent)
		pile = is_pile(&nodes[node]) ? node : pile;
	finding->holder = holder_of(nodes, pile);
	return true;
}

static bool rose_throughout(const struct memory_readings *readings, enum memory_kind kind,
			    int64_t growth)
{
	const struct kind_sizes *series = readings->series.items;
	int64_t steps = (int64_t)readings->series.count - 1;
	for (int64_t i = 0; i < steps; i++)
		if ((int64_t)(series[i + 1].bytes[kind] - series[i].bytes[kind]) <
		    growth / steps / 4)
			return false;
	return steps >= MIN_STEADY_STEPS;
}

// Some kinds cannot be a leak: the code cache has its own limit, the collector's tables follow the
// heap, and the kernel takes back the pages of files when memory is short.
static void find_kinds(const struct search *search)
{
	static const enum memory_kind kinds[] = {
		MEMORY_DIRECT, MEMORY_MALLOC_USED, MEMORY_MALLOC_FREE, MEMORY_METASPACE,
		MEMORY_STACKS, MEMORY_SHARED,	   MEMORY_OTHER,
	};
	const struct memory_readings *readings = search->readings;
	const struct kind_sizes *first = readings->series.items;
	const struct kind_sizes *last = first + readings->series.count - 1;
	bool compiles = last->bytes[MEMORY_CODE_CACHE] >=
			first->bytes[MEMORY_CODE_CACHE] + BUSY_COMPILER_BYTES;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		enum memory_kind kind = kinds[i];
		int64_t bytes =
			(int64_t)(last->bytes[kind] - (search->compares ? first->bytes[kind] : 0));
		// Memory that malloc has kept after a free is not growth.
		if (kind == MEMORY_MALLOC_FREE && search->compares)
			bytes += MIN((int64_t)(last->bytes[MEMORY_MALLOC_USED] -
					       first->bytes[MEMORY_MALLOC_USED]),
				     0);
		struct memory_finding finding = {kind, bytes};
		if (kind == MEMORY_DIRECT && !trace_buffers(search, &finding))
			continue;
		bool is_steady =
			finding.count >= PILE_OBJECTS || rose_throughout(readings, kind, bytes);
		int64_t least = is_steady ? STEADY_NATIVE_BYTES : SUDDEN_BYTES;
		if (compiles && memory_kind_whole(kind) == MEMORY_MALLOC)
			least *= BUSY_COMPILER_FACTOR;
		if (bytes >= least_bytes(search, last->bytes[kind], least))
			VEC_PUSH(search->findings, finding);
	}
}

static int compare_findings(const void *a, const void *b)
{
	return COMPARE(((const struct memory_finding *)b)->bytes,
		       ((const struct memory_finding *)a)->bytes);
}

void memory_find(const struct memory_readings *readings, struct memory_findings *findings)
{
	struct search search = {readings, readings->retained.nodes.items,
				memory_readings_compare(readings), findings};
	if (!readings->series.count)
		return;
	if (memory_readings_know_heap(readings))
		find_holders(&search);
	find_kinds(&search);
	VEC_SORT(findings, compare_findings);
}
