#include "runtime/resident/jvm_areas.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/hotspot/detect.h"
#include "symbolizer/hotspot/code.h"

#define METASPACE_PROBES 6
#define PROBE_BYTES 4096

#define MAX_HOPS 3
#define MAX_OBJECTS 400
#define OBJECT_BYTES 1024
#define MAX_HEAP_OBJECT_BYTES (32 << 10)
#define MAX_STATICS_BYTES (4 << 20)
// The largest table is a bitmap for marking, with up to two bits for each word of the heap.
#define HEAP_BYTES_PER_TABLE_BYTE 32
#define MIN_TABLE_LIMIT (32 << 20) // G1's stack for marking

// In JDK 11, all fixed addresses of ZGC lie below eight times its largest heap.
#define ZGC_SPACE_BITS 3

struct range {
	uint64_t start, end;
};

static uint64_t collected_heap(const struct hotspot *jvm)
{
	return hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap);
}

// Under ZGC this is not where the heap is.
static struct range reserved_heap(const struct heap *heap)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct object_fields *fields = heap_fields(heap);
	uint64_t region = collected_heap(jvm) + fields->reserved.offset;
	uint64_t start = hotspot_read(jvm, region, fields->region_start);
	return (struct range){start, start + 8 * hotspot_read(jvm, region, fields->region_words)};
}

// ZGC's heap is a file in memory. JDK 11 names it differently where it has no memfd_create.
static bool is_zgc_file(const char *path)
{
	return text_starts_with(path, "/memfd:java_heap") ||
	       text_starts_with(text_basename(path), "java_heap");
}

unsigned jvm_claim_exported(const struct heap *heap, struct areas *areas)
{
	const struct hotspot *jvm = heap_jvm(heap);
	struct code_cache code;
	if (!error_discard(code_cache_read(jvm, &code))) {
		for (size_t i = 0; i < code.heap_count; i++) {
			const struct code_heap *part = &code.heaps[i];
			areas_claim(areas, part->start, part->limit, MEMORY_CODE_CACHE);
			areas_claim(areas, part->segment_map,
				    part->segment_map +
					    ((part->limit - part->start) >> code.segment_shift),
				    MEMORY_CODE_CACHE);
		}
	}
	const struct zgc_layout *zgc = &heap_layout(heap)->zgc;
	if (!zgc->offset_mask) {
		struct range reserved = reserved_heap(heap);
		areas_claim(areas, reserved.start, reserved.end, MEMORY_JAVA_HEAP);
		return 1;
	}
	VEC_FOREACH(area, &areas->list)
		if (is_zgc_file(area->mapping->path))
			area->kind = MEMORY_JAVA_HEAP;
	return zgc->generational ? 1 : 3;
}

// The first entries of the vtables of a class, of its constant pool and of a method. A class from
// the shared archive points to a copy of its vtable, so the addresses would not compare.
struct vtables {
	uint64_t entries[3][4];
};

static struct vtables read_vtables(const struct heap *heap)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct memory *memory = hotspot_memory(jvm);
	uint64_t klass = hotspot_read(jvm, 0, heap_fields(heap)->thread_class);
	uint64_t methods = hotspot_read(
		jvm, klass, vmstructs_field(hotspot_tables(jvm), "InstanceKlass::_methods"));
	uint64_t objects[] = {klass, hotspot_read(jvm, klass, heap_fields(heap)->pool),
			      memory_word(memory, methods + 8)};
	struct vtables vtables = {0};
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		memory_read(memory, vtables.entries[i], sizeof(vtables.entries[i]),
			    memory_word(memory, objects[i]));
	return vtables;
}

static bool is_among(const struct vtables *vtables, const struct memory *memory, uint64_t address)
{
	uint64_t entries[ARRAY_SIZE(vtables->entries[0])];
	if (!memory_read(memory, entries, sizeof(entries), address) || !entries[0])
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(vtables->entries); i++)
		if (memcmp(entries, vtables->entries[i], sizeof(entries)) == 0)
			return true;
	return false;
}

struct metadata_search {
	struct areas *areas;
	struct vtables vtables;
	struct range library; // the mappings of libjvm.so
	struct map verdicts; // by address in the library: 1 for one of the vtables, 2 for any other
};

static bool is_metadata_vtable(struct metadata_search *search, uint64_t word)
{
	if (word < search->library.start || word >= search->library.end || word % 8)
		return false;
	union map_value *verdict = map_insert(&search->verdicts, word);
	if (!verdict->number)
		verdict->number = is_among(&search->vtables, &search->areas->memory, word) ? 1 : 2;
	return verdict->number == 1;
}

static bool holds_metadata(struct metadata_search *search, const struct area *area)
{
	struct areas *areas = search->areas;
	uint64_t words[PROBE_BYTES / 8], budget = areas->effort.pages / 64, at = area->start;
	for (int probe = 1; probe <= METASPACE_PROBES; probe++) {
		at = pages_next_exclusive(&areas->pages, at, area->end, &budget);
		if (at >= area->end || !memory_read(&areas->memory, words, sizeof(words), at))
			return false;
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (is_metadata_vtable(search, words[i]))
				return true;
		at += probe * areas->pages.size;
	}
	return false;
}

// The area after the last mapping of the file is its .bss.
static struct range find_library(const struct areas *areas, bool only_writable)
{
	struct range range = {0};
	VEC_FOREACH(mapping, &areas->maps.mappings) {
		if (!text_matches(mapping->path, LIBJVM_PATTERN) ||
		    (only_writable && !mapping->writable))
			continue;
		range = (struct range){range.start ?: mapping->start, mapping->end};
	}
	const struct area *bss = areas_find(areas, range.end);
	if (only_writable && bss && !*bss->mapping->path && bss->mapping->writable)
		range.end = MIN(bss->mapping->end, range.start + MAX_STATICS_BYTES);
	return range;
}

void jvm_claim_metaspace(const struct heap *heap, struct areas *areas)
{
	struct metadata_search search = {areas, read_vtables(heap), find_library(areas, false)};
	VEC_FOREACH(area, &areas->list) {
		const char *path = area->mapping->path;
		bool is_archive = text_ends_with(path, ".jsa") || text_ends_with(path, ".aot");
		if ((is_archive && area->kind == MEMORY_OTHER) ||
		    (area_is_unclaimed(area) && area->mapping->writable &&
		     holds_metadata(&search, area)))
			area->kind = MEMORY_METASPACE;
	}
	map_clear(&search.verdicts);
}

struct table_search {
	struct areas *areas;
	// Of the collector's first object. It is unclaimed if malloc is not glibc's.
	const struct area *home;
	struct u64_vec objects; // that are yet to be read, or have been
	struct map seen;
	struct u64_vec *tables;
};

// A table starts at a page that is unclaimed, and any other pointer leads to another object.
static void follow_words(struct table_search *search, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct area *area = words[i] % 8 ? NULL : areas_find(search->areas, words[i]);
		if (!area || map_insert(&search->seen, words[i])->number++)
			continue;
		if (area->kind == MEMORY_MALLOC || area == search->home)
			VEC_PUSH(&search->objects, words[i]);
		else if (area_is_unclaimed(area) && words[i] % search->areas->pages.size == 0)
			VEC_PUSH(search->tables, words[i]);
	}
}

static void follow_object(struct table_search *search, uint64_t address, size_t size)
{
	const struct area *area = areas_find(search->areas, address);
	size = area ? MIN(size, area->mapping->end - address) : 0;
	CLEANUP(free) uint64_t *words = xmalloc(size + 1);
	if (memory_read(&search->areas->memory, words, size, address))
		follow_words(search, words, size / 8);
}

// The parallel collector keeps its tables in static objects, each beside the heap's address.
static void follow_statics(struct table_search *search, uint64_t heap_start)
{
	enum {
		NEARBY_WORDS = 12
	};
	struct range statics = find_library(search->areas, true);
	size_t count = MIN(statics.end - statics.start, MAX_STATICS_BYTES) / 8;
	CLEANUP(free) uint64_t *words = xcalloc(count + 1, 8);
	if (!memory_read(&search->areas->memory, words, 8 * count, statics.start))
		return;
	for (size_t i = 0; i < count; i++)
		if (words[i] == heap_start)
			follow_words(search, words + i, MIN(count - i, NEARBY_WORDS));
}

static void find_tables(const struct heap *heap, struct areas *areas, struct u64_vec *tables)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct vmstructs *names = hotspot_tables(jvm);
	uint64_t first = collected_heap(jvm);
	struct table_search search = {areas, areas_find(areas, first), .tables = tables};
	uint64_t size =
		heap_layout(heap)->zgc.offset_mask ? vmstructs_type_size(names, "ZCollectedHeap")
		: hotspot_flag(jvm, "UseShenandoahGC")
			? vmstructs_type_size(names, "ShenandoahHeap")
		: hotspot_flag(jvm, "UseG1GC") ? vmstructs_type_size(names, "G1CollectedHeap")
					       : 0;
	follow_object(&search, first, MIN(MAX(size, OBJECT_BYTES), MAX_HEAP_OBJECT_BYTES));
	uint64_t barriers =
		hotspot_read(jvm, 0, vmstructs_field(names, "BarrierSet::_barrier_set"));
	follow_words(&search, &barriers, 1);
	if (hotspot_flag(jvm, "UseParallelGC"))
		follow_statics(&search, reserved_heap(heap).start);
	for (size_t hop = 0, next = 0; hop < MAX_HOPS; hop++)
		for (size_t end = MIN(search.objects.count, MAX_OBJECTS); next < end; next++)
			follow_object(&search, search.objects.items[next], OBJECT_BYTES);
	VEC_FREE(&search.objects);
	map_clear(&search.seen);
}

// A table's size is not known, but the kernel places later mappings below earlier ones. So what
// lies above a table without a gap dates from the JVM's start.
void jvm_claim_collector(const struct heap *heap, struct areas *areas, struct u64_vec *tables)
{
	if (!tables->count)
		find_tables(heap, areas, tables);
	struct range reserved = reserved_heap(heap);
	uint64_t limit =
		MAX((reserved.end - reserved.start) / HEAP_BYTES_PER_TABLE_BYTE, MIN_TABLE_LIMIT);
	VEC_FOREACH(table, tables) {
		// The ZGC of JDK 11 points only to the end of its stacks for marking.
		const struct area *below = areas_find(areas, *table - 1);
		if (heap_layout(heap)->zgc.in_pages && area_is_unclaimed(below) &&
		    below->start < heap_layout(heap)->zgc.offset_mask << ZGC_SPACE_BITS)
			areas_claim(areas, below->start, *table, MEMORY_COLLECTOR);
		uint64_t end = *table;
		for (const struct area *area; area_is_unclaimed(area = areas_find(areas, end));)
			end = area->end;
		areas_claim(areas, *table, MIN(end, *table + limit), MEMORY_COLLECTOR);
	}
}
