#include "symbolizer/hotspot/code.h"

#include "base/reader.h"
#include "base/text.h"

#include <inttypes.h>

#define FREE_SEGMENT 0xff
#define MAX_SEGMENT_HOPS 1024
#define MAX_CODE_CACHE_BYTES (4ULL << 30)

static bool add_heap(struct code_cache *cache, uint64_t address)
{
	const struct hotspot *jvm = cache->jvm;
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t space = address + layout->heap.memory.offset;
	struct code_heap heap = {
		.address = address,
		.start = hotspot_read(jvm, space, layout->heap.low),
		.limit = hotspot_read(jvm, space, layout->heap.limit),
		.segment_map = hotspot_read(jvm, address + layout->heap.segment_map.offset,
					    layout->heap.low),
	};
	cache->heaps[cache->heap_count++] = heap;
	cache->segment_shift = hotspot_read(jvm, address, layout->heap.segment_shift);
	return heap.start && heap.limit - heap.start <= MAX_CODE_CACHE_BYTES &&
	       cache->segment_shift >= 4 && cache->segment_shift <= 16;
}

struct error *code_cache_read(const struct hotspot *jvm, struct code_cache *ret)
{
	const struct layout *layout = hotspot_layout(jvm);
	*ret = (struct code_cache){jvm};
	uint64_t heaps = hotspot_read(jvm, 0, layout->code_heaps);
	bool valid = true;
	if (layout->code_heap.exists) {
		valid = add_heap(ret, heaps);
	} else {
		uint64_t count = hotspot_read(jvm, heaps, layout->array_length);
		uint64_t items = hotspot_read(jvm, heaps, layout->array_data);
		if (count > MAX_HEAPS)
			return error_create("its code cache has %" PRIu64
					    " heaps, and Smolder reads at most %d",
					    count, MAX_HEAPS);
		valid = count;
		for (uint64_t i = 0; valid && i < count; i++)
			valid = add_heap(ret, memory_word(hotspot_memory(jvm), items + 8 * i));
	}
	return valid ? NULL : error_create("its code cache has an unknown layout");
}

static uint64_t header_value(const struct blob *blob, uint64_t offset, size_t size)
{
	struct reader reader = reader_over(blob->header, sizeof(blob->header));
	reader_seek(&reader, offset);
	return reader_le(&reader, size);
}

uint64_t blob_field(const struct code_cache *cache, const struct blob *blob, struct vm_field field)
{
	return header_value(blob, hotspot_layout(cache->jvm)->block.size + field.offset,
			    field.size);
}

uint64_t blob_place(const struct code_cache *cache, const struct blob *blob, struct vm_field field,
		    uint64_t base)
{
	return blob_field(cache, blob, field) + (field.size == 8 ? 0 : base);
}

static bool read_blob(const struct code_cache *cache, uint64_t block, struct blob *blob)
{
	const struct layout *layout = hotspot_layout(cache->jvm);
	const struct memory *memory = hotspot_memory(cache->jvm);
	*blob = (struct blob){.address = block + layout->block.size};
	if (!memory_read(memory, blob->header, layout->block.header_size, block) ||
	    !header_value(blob, layout->block.used.offset, layout->block.used.size))
		return false;
	blob->code_start = blob_place(cache, blob, layout->blob.code_start, blob->address);
	blob->code_end = blob_place(cache, blob, layout->blob.code_end, blob->address);
	memory_string(memory, blob_field(cache, blob, layout->blob.name), blob->name,
		      sizeof(blob->name));
	blob->is_nmethod =
		text_equals(blob->name, "nmethod") || text_equals(blob->name, "native nmethod");
	return blob->name[0] && blob->address < blob->code_start &&
	       blob->code_start <= blob->code_end;
}

// The segment map has a byte for each segment, which says how far to go back towards the block.
static uint64_t find_block(const struct code_cache *cache, const struct code_heap *heap,
			   uint64_t address)
{
	uint64_t segment = (address - heap->start) >> cache->segment_shift;
	for (int hop = 0; hop < MAX_SEGMENT_HOPS; hop++) {
		uint8_t back = 0;
		if (!memory_read(hotspot_memory(cache->jvm), &back, 1,
				 heap->segment_map + segment) ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->start + (segment << cache->segment_shift);
		segment -= back;
	}
	return 0;
}

bool code_cache_find(const struct code_cache *cache, uint64_t address, struct blob *ret)
{
	for (const struct code_heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count;
	     heap++) {
		if (address >= heap->start && address < heap->limit) {
			uint64_t block = find_block(cache, heap, address);
			return block && read_blob(cache, block, ret);
		}
	}
	return false;
}

// A zero in the segment map is the start of a block. Unlike the blocks' own lengths, that stays
// reliable while the JVM splits and merges them.
static bool visit_heap(const struct code_cache *cache, const struct code_heap *heap,
		       bool (*visit)(void *context, const struct blob *blob), void *context)
{
	const struct layout *layout = hotspot_layout(cache->jvm);
	uint64_t end = hotspot_read(cache->jvm, heap->address + layout->heap.memory.offset,
				    layout->heap.high);
	uint64_t segments =
		(MIN(MAX(end, heap->start), heap->limit) - heap->start) >> cache->segment_shift;
	uint8_t map[4096];
	for (uint64_t first = 0; first < segments; first += sizeof(map)) {
		size_t count = MIN(segments - first, sizeof(map));
		if (!memory_read(hotspot_memory(cache->jvm), map, count, heap->segment_map + first))
			break;
		for (size_t i = 0; i < count; i++) {
			struct blob blob;
			uint64_t block = heap->start + ((first + i) << cache->segment_shift);
			if (!map[i] && read_blob(cache, block, &blob) && !visit(context, &blob))
				return false;
		}
	}
	return true;
}

void code_cache_each(const struct code_cache *cache,
		     bool (*visit)(void *context, const struct blob *blob), void *context)
{
	for (size_t i = 0; i < cache->heap_count; i++)
		if (!visit_heap(cache, &cache->heaps[i], visit, context))
			return;
}
