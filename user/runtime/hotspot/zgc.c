#include "runtime/hotspot/zgc.h"

#include "base/alloc.h"
#include "symbolizer/hotspot/object_layout.h"

#define MAX_ZHEAP_BYTES (1 << 20)

// No JDK exports the two ZGenerations, which lie inside the ZHeap. Each has these members in a row,
// of which the two pointers are to exported members of the ZHeap.
struct generation {
	uint8_t id; // 0 for the young one, 1 for the old
	uint64_t page_allocator, page_table;
	uint64_t map_size, map; // of its ZForwardingTable
};

static struct error *find_generations(const struct hotspot *jvm, const struct zgc_fields *fields,
				      uint64_t zheap, struct zgc_layout *zgc)
{
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*hotspot_memory(jvm)};
	struct memory memory = memory_cached(&cache);
	uint64_t page_table = zheap + fields->table.offset;
	for (uint64_t at = 0; at < MIN(fields->heap_size, MAX_ZHEAP_BYTES); at += 8) {
		struct generation found;
		if (memory_read(&memory, &found, sizeof(found), zheap + at) && found.id < 2 &&
		    found.page_allocator == zheap + fields->page_allocator.offset &&
		    found.page_table == page_table &&
		    found.map_size <= (zgc->offset_mask + 1) >> ZGC_GRANULE_SHIFT)
			zgc->maps[found.id] = found.map;
	}
	if (!zgc->maps[0] || !zgc->maps[1])
		return error_create(
			"ZGeneration::_forwarding_table is not where it was up to JDK 25");
	return NULL;
}

struct error *zgc_layout_read(const struct hotspot *jvm, struct zgc_layout *ret)
{
	const struct memory *memory = hotspot_memory(jvm);
	struct zgc_fields fields;
	struct error *err = zgc_fields_read(hotspot_tables(jvm), hotspot_version(jvm),
					    hotspot_flag(jvm, "ZGenerational"), &fields);
	if (err)
		return err;
	uint64_t globals = hotspot_read(jvm, 0, fields.globals);
	uint64_t zheap = hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap) + fields.heap.offset;
	uint64_t offset_mask =
		fields.offset_mask.exists
			? memory_word(memory, hotspot_read(jvm, globals, fields.offset_mask))
			: (uint64_t)fields.fixed_offset_mask;
	*ret = (struct zgc_layout){
		.bad_mask = hotspot_read(jvm, globals, fields.bad_mask),
		.offset_mask = offset_mask,
		// The heap starts at the bit above the offset. With one generation, that bit and
		// the next are the views for marking, and the third is the view into which objects
		// are moved.
		.new_base = (offset_mask + 1) << (fields.generational ? 0 : 2),
		.generational = fields.generational,
		.in_pages = fields.in_pages,
		.start = fields.range.offset + fields.range_start.offset,
		.alignment = fields.alignment.offset,
		.length = fields.entries.offset + fields.length.offset,
		.entries = fields.in_pages ? fields.entries.offset + fields.entry_array.offset
					   : fields.forwarding_size,
	};
	if (fields.generational)
		return find_generations(jvm, &fields, zheap, ret);
	ret->maps[0] = hotspot_read(jvm, zheap + fields.table.offset, fields.map);
	return NULL;
}
