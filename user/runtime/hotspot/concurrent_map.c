#include "runtime/hotspot/concurrent_map.h"

#include "base/alloc.h"

#define MAP "java/util/concurrent/ConcurrentHashMap"
// These hashes mark the nodes that hold no entry.
#define HASH_MOVED (-1)
#define HASH_TREE (-2)

#define MAX_BUCKETS (1 << 24)
#define MAX_CHAIN 64 // with random hashes, eight are already rare
#define MAX_RESIZES 3
#define MAX_COUNTER_CELLS 1024

struct listing {
	struct heap *heap;
	struct hash_range range;
	uint64_t node_klass; // the last one that was seen, which the offsets are for
	uint32_t hash, key, next;
	struct u64_vec nodes; // yet to be read
	size_t buckets;
};

uint64_t concurrent_map_of_set(struct heap *heap, uint64_t set)
{
	return heap_reference(heap, set, MAP "$CollectionView.map");
}

uint64_t concurrent_map_size(struct heap *heap, uint64_t map)
{
	uint64_t size = heap_integer(heap, map, MAP ".baseCount", 8);
	struct heap_array cells = heap_array(heap, heap_reference(heap, map, MAP ".counterCells"));
	for (uint32_t i = 0; i < MIN(cells.length, MAX_COUNTER_CELLS); i++)
		size += heap_integer(heap, heap_element(heap, cells, i), MAP "$CounterCell.value",
				     8);
	return (int64_t)size < 0 ? 0 : MIN(size, MAX_BUCKETS);
}

static bool learn_node_class(struct listing *listing, uint64_t node)
{
	struct heap *heap = listing->heap;
	uint64_t klass = heap_klass(heap, node);
	if (klass != listing->node_klass) {
		listing->node_klass = klass;
		listing->hash = heap_offset(heap, node, MAP "$Node.hash");
		listing->key = heap_offset(heap, node, MAP "$Node.key");
		listing->next = heap_offset(heap, node, MAP "$Node.next");
	}
	return listing->hash && listing->key && listing->next;
}

static void add_buckets(struct listing *listing, uint64_t table, struct hash_range range)
{
	struct heap_array buckets = heap_array(listing->heap, table);
	if (!buckets.length || buckets.length > MAX_BUCKETS || listing->buckets > 2 * MAX_BUCKETS)
		return;
	uint32_t mask = range.mask & (buckets.length - 1);
	for (uint32_t i = range.bits & mask; i < buckets.length; i += mask + 1) {
		uint64_t node = heap_element(listing->heap, buckets, i);
		if (node)
			VEC_PUSH(&listing->nodes, node);
		listing->buckets++;
	}
}

// Returns the table that a resize is moving the entries to, if it meets one; or else 0.
static uint64_t read_nodes(struct listing *listing, size_t limit,
			   struct concurrent_entries *entries)
{
	struct heap *heap = listing->heap;
	const struct memory *memory = hotspot_memory(heap_jvm(heap));
	uint64_t next_table = 0;
	for (int depth = 0; depth < MAX_CHAIN && listing->nodes.count; depth++) {
		// In the order of their addresses, neighbours share the reads of a cache.
		VEC_SORT(&listing->nodes, compare_u64);
		size_t kept = 0;
		VEC_FOREACH(node, &listing->nodes) {
			if (entries->count >= limit)
				continue;
			if (!learn_node_class(listing, *node)) {
				VEC_PUSH(entries, {0});
				continue;
			}
			int32_t hash = (int32_t)memory_integer(memory, *node + listing->hash, 4);
			uint64_t next = hash == HASH_TREE
						? heap_reference(heap, *node, MAP "$TreeBin.first")
						: heap_reference_at(heap, *node + listing->next);
			if (hash == HASH_MOVED && !next_table)
				next_table = heap_reference(heap, *node,
							    MAP "$ForwardingNode.nextTable");
			if (hash >= 0 && !((hash ^ listing->range.bits) & listing->range.mask))
				VEC_PUSH(entries,
					 {heap_reference_at(heap, *node + listing->key), hash});
			if (next)
				listing->nodes.items[kept++] = next;
		}
		listing->nodes.count = kept;
	}
	listing->nodes.count = 0;
	return next_table;
}

// During a resize, an entry can be appended twice: once from each table.
size_t concurrent_map_list(struct heap *heap, uint64_t map, struct hash_range range, size_t limit,
			   struct concurrent_entries *entries)
{
	struct listing listing = {heap, range};
	uint64_t table = heap_reference(heap, map, MAP ".table");
	for (int resizes = 0; table && resizes <= MAX_RESIZES; resizes++) {
		add_buckets(&listing, table, range);
		table = read_nodes(&listing, limit, entries);
	}
	VEC_FREE(&listing.nodes);
	return listing.buckets;
}
