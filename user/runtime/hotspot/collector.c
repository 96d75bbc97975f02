#include "runtime/hotspot/collector.h"

#include "base/alloc.h"
#include "base/text.h"
#include "bpf/abi/collector.h"
#include "runtime/hotspot/runtime.h"

#define VTABLE_HEADER_BYTES 16
// The heap's object, and the one that holds the bitmaps, have their pointers within this many
// words.
#define SEARCH_WORDS 512
#define MIN_PAGE_BYTES 4096
#define LAST_KNOWN_JDK 25
// FullGCForwarding leaves the class in the upper bits of a compact header.
#define COMPACT_FORWARDING_BITS 42
#define SELF_FORWARDED_BIT 4

// Each lookup that fails leaves its name in `missing`, so that the callers can go straight on.
struct survey {
	const struct probed_file *libjvm;
	const struct heap *heap;
	const struct hotspot *jvm;
	const struct memory *memory;
	uint64_t collected_heap;
	struct collector_config *config;
	const char *missing;
};

static void require(struct survey *survey, bool found, const char *name)
{
	if (!found && !survey->missing)
		survey->missing = name;
}

static bool has_field(const struct survey *survey, const char *names)
{
	return vmstructs_field(hotspot_tables(survey->jvm), names).exists;
}

// For a static field, the result is its address.
static uint64_t offset_of(struct survey *survey, const char *names)
{
	struct vm_field field = vmstructs_field(hotspot_tables(survey->jvm), names);
	require(survey, field.exists, names);
	return field.offset;
}

static uint64_t word_at(const struct survey *survey, uint64_t address)
{
	return memory_word(survey->memory, address);
}

static uint64_t address_of(struct survey *survey, const char *symbol)
{
	uint64_t address = 0;
	require(survey, elf_find_symbol(survey->libjvm->elf, symbol, &address), symbol);
	return address + survey->libjvm->bias;
}

static uint64_t vtable_of(struct survey *survey, const char *symbol)
{
	return address_of(survey, symbol) + VTABLE_HEADER_BYTES;
}

static void read_range(const struct survey *survey, uint64_t mem_region, __u64 *ret_start,
		       __u64 *ret_size)
{
	const struct object_fields *fields = heap_fields(survey->heap);
	*ret_start = hotspot_read(survey->jvm, mem_region, fields->region_start);
	*ret_size = 8 * hotspot_read(survey->jvm, mem_region, fields->region_words);
}

static uint64_t bitmap_size(const struct survey *survey, unsigned width)
{
	return (survey->config->heap_size >> heap_layout(survey->heap)->alignment_shift) * width;
}

// Every bitmap class has the range that it covers, and a few words later the address of its bits
// and their number. Returns the place of that address if the range is at `at`, and else 0.
static uint64_t match_bitmap(const struct survey *survey, uint64_t at, unsigned width)
{
	if (word_at(survey, at) != survey->config->heap_start ||
	    word_at(survey, at + 8) != survey->config->heap_size / 8)
		return 0;
	// JDK 8 has an allocator of four words in between. A second range is not a bitmap.
	uint64_t last = at + (hotspot_version(survey->jvm) == 8 ? 56 : 24);
	for (uint64_t map = at + 16; map <= last; map += 8) {
		uint64_t bits = word_at(survey, map);
		if (bits && bits % MIN_PAGE_BYTES == 0 &&
		    bits - survey->config->heap_start >= survey->config->heap_size &&
		    word_at(survey, map + 8) == bitmap_size(survey, width))
			return map;
	}
	return 0;
}

// Up to JDK 19, G1 has two bitmaps in a row, and then pointers to the previous and the next one.
static bool find_next_bitmap(struct survey *survey, uint64_t owner, uint64_t first_map)
{
	for (uint64_t at = first_map; at < owner + 8ULL * SEARCH_WORDS; at += 8) {
		uint64_t previous = word_at(survey, at), next = word_at(survey, at + 8);
		uint64_t first = MIN(previous, next), second = MAX(previous, next);
		if (first >= owner && first < first_map && second > first_map &&
		    at >= second + (second - first) &&
		    word_at(survey, second + (first_map - first) + 8) == bitmap_size(survey, 1)) {
			survey->config->bitmap = (struct mark_bitmap){at + 8, first_map - first, 1};
			return true;
		}
	}
	return false;
}

// G1ConcurrentMark and ShenandoahMarkingContext each have their bitmap near their start, and the
// heap points to them.
static void find_bitmap(struct survey *survey, unsigned width, bool has_two)
{
	const uint64_t near_bytes = 512;
	for (uint64_t word = 0; word < SEARCH_WORDS; word++) {
		uint64_t owner = word_at(survey, survey->collected_heap + 8 * word);
		for (uint64_t at = owner; owner && owner % 8 == 0 && at < owner + near_bytes;
		     at += 8) {
			uint64_t map = match_bitmap(survey, at, width);
			survey->config->bitmap = (struct mark_bitmap){0, map, width};
			if (map && (!has_two || find_next_bitmap(survey, owner, map)))
				return;
		}
	}
	require(survey, false, "the marking bitmap");
}

static void describe_serial(struct survey *survey)
{
	struct collector_config *config = survey->config;
	uint64_t young = word_at(survey, survey->collected_heap +
						 offset_of(survey, "SerialHeap::_young_gen|"
								   "GenCollectedHeap::_young_gen|"
								   "GenCollectedHeap::_gens"));
	read_range(survey, young + offset_of(survey, "Generation::_reserved"), &config->young_start,
		   &config->young_size);
	config->young_tracer = vtable_of(survey, "_ZTV12DefNewTracer");
	config->header_tracer = vtable_of(survey, "_ZTV15SerialOldTracer");
}

// Up to JDK 22 the bitmap of the objects' ends follows that of their starts.
static void find_summary(struct survey *survey)
{
	enum {
		REGION_DATA_OFFSET = 24,
		MAX_BITMAP_BYTES = 64
	};
	struct collector_config *config = survey->config;
	uint64_t begins = config->bitmap.map, size = word_at(survey, begins + 8);
	for (uint64_t at = begins + 16; !config->end_bits && at <= begins + MAX_BITMAP_BYTES;
	     at += 8)
		if (word_at(survey, at + 8) == size)
			config->end_bits = word_at(survey, at);
	uint64_t summary = address_of(survey, "_ZN17PSParallelCompact13_summary_dataE");
	config->summary_regions = word_at(survey, summary + REGION_DATA_OFFSET);
	require(survey, config->end_bits && word_at(survey, summary) == config->heap_start,
		"the summary of a full collection");
}

static void describe_parallel(struct survey *survey)
{
	struct collector_config *config = survey->config;
	uint64_t young = word_at(survey, offset_of(survey, "ParallelScavengeHeap::_young_gen"));
	read_range(survey, young + offset_of(survey, "PSYoungGen::_reserved"), &config->young_start,
		   &config->young_size);
	config->young_tracer = vtable_of(survey, "_ZTV22ParallelScavengeTracer");
	if (vmstructs_flag(hotspot_tables(survey->jvm), "UseParallelOldGC") &&
	    !hotspot_flag(survey->jvm, "UseParallelOldGC")) {
		config->header_tracer = vtable_of(survey, "_ZTV15SerialOldTracer");
		return;
	}
	config->bitmap_tracer = vtable_of(survey, "_ZTV17ParallelOldTracer");
	uint64_t bitmap = address_of(survey, "_ZN17PSParallelCompact12_mark_bitmapE");
	config->bitmap = (struct mark_bitmap){0, match_bitmap(survey, bitmap, 1), 1};
	require(survey, config->bitmap.map, "the marking bitmap");
	if (hotspot_version(survey->jvm) <= 22)
		find_summary(survey);
}

static void describe_g1(struct survey *survey)
{
	struct collector_config *config = survey->config;
	int version = hotspot_version(survey->jvm);
	config->young_tracer = vtable_of(survey, "_ZTV11G1NewTracer");
	config->concurrent_tracer = vtable_of(survey, "_ZTV11G1OldTracer");
	if (version < 10)
		config->header_tracer = vtable_of(survey, "_ZTV15SerialOldTracer");
	else
		config->bitmap_tracer = vtable_of(survey, "_ZTV14G1FullGCTracer");
	find_bitmap(survey, 1, version < 20);

	uint64_t manager = survey->collected_heap + offset_of(survey, "G1CollectedHeap::_hrm");
	if (version >= 12 && version <= 15)
		manager = word_at(survey, manager);
	uint64_t table = manager + offset_of(survey, "G1HeapRegionManager::_regions|"
						     "HeapRegionManager::_regions");
	config->regions =
		word_at(survey, table + offset_of(survey, "G1HeapRegionTable::_biased_base"));
	config->region_shift =
		word_at(survey, table + offset_of(survey, "G1HeapRegionTable::_shift_by")) & 63;
	config->region_top =
		offset_of(survey, "G1HeapRegion::_top|HeapRegion::_top|"
				  "G1ContiguousSpace::_top|G1OffsetTableContigSpace::_top");
}

static bool is_generational_shenandoah(const struct survey *survey)
{
	char mode[16];
	uint64_t flag = vmstructs_flag(hotspot_tables(survey->jvm), "ShenandoahGCMode");
	return flag && memory_string(survey->memory, word_at(survey, flag), mode, sizeof(mode)) &&
	       text_equals(mode, "generational");
}

// With generations, only a global cycle is sure to mark the old objects. Between those, they count
// as dead when their region is freed.
static void describe_shenandoah(struct survey *survey)
{
	struct collector_config *config = survey->config;
	config->moves_concurrently = true;
	config->self_forwarded_bit = 0;
	find_bitmap(survey, 2, false);
	if (!is_generational_shenandoah(survey))
		return;
	config->region_shift =
		word_at(survey, offset_of(survey, "ShenandoahHeapRegion::RegionSizeBytesShift")) &
		63;
	uint64_t first = config->heap_start >> config->region_shift;
	// The table of affiliations is the member after that of regions.
	uint64_t tables = survey->collected_heap + offset_of(survey, "ShenandoahHeap::_regions");
	config->regions = word_at(survey, tables) - 8 * first;
	config->affiliations = word_at(survey, tables + 8) - first;
	config->region_top = offset_of(survey, "ShenandoahHeapRegion::_top");
	config->global_generation = vtable_of(survey, "_ZTV26ShenandoahGlobalGeneration");
	config->region_state = offset_of(survey, "ShenandoahHeapRegion::_state");
	int64_t trash = 0;
	require(survey,
		vmstructs_constant(hotspot_tables(survey->jvm), "ShenandoahHeapRegion::_trash",
				   &trash),
		"ShenandoahHeapRegion::_trash");
	config->trash_state = trash;
}

#define X_OR_Z(name) "X" name "|Z" name
#define ZGC_NAME(name) (is_generational ? "Z" name : X_OR_Z(name))

// No JDK exports a page's ZLiveMap, which follows its range and its top.
static void describe_zgc(struct survey *survey, bool is_generational)
{
	enum {
		OLD_PAGE_SEQUENCE = 4, // which JDK 11 does not export
		RANGE_AND_TOP = 24,
		LIVE_SEGMENTS = 16, // from the ZLiveMap's sequence number
		BITMAP = 32
	};
	__typeof__(survey->config->zgc) *zgc = &survey->config->zgc;
	const struct zgc_layout *layout = &heap_layout(survey->heap)->zgc;
	uint64_t zheap =
		survey->collected_heap + offset_of(survey, ZGC_NAME("CollectedHeap::_heap"));
	zgc->pages = layout->in_pages
			     ? layout->maps[0]
			     : word_at(survey,
				       zheap + offset_of(survey, ZGC_NAME("Heap::_page_table")) +
					       offset_of(survey,
							 ZGC_NAME("GranuleMapForPageTable::_map")));
	zgc->page_sequence =
		layout->in_pages ? OLD_PAGE_SEQUENCE : offset_of(survey, ZGC_NAME("Page::_seqnum"));
	zgc->page_start = offset_of(survey, ZGC_NAME("Page::_virtual"));
	// JDK 25 gave a range its size, and put the size of a segment at the start of a ZLiveMap.
	zgc->has_size = has_field(survey, "ZVirtualMemory::_size");
	zgc->marked_sequence = zgc->page_start + RANGE_AND_TOP + (zgc->has_size ? 8 : 0);
	zgc->live_segments = zgc->marked_sequence + LIVE_SEGMENTS;
	zgc->bitmap = zgc->marked_sequence + BITMAP;
	if (is_generational) {
		zgc->generations[0] =
			word_at(survey, address_of(survey, "_ZN11ZGeneration6_youngE"));
		zgc->generations[1] = word_at(survey, address_of(survey, "_ZN11ZGeneration4_oldE"));
	} else {
		bool is_x = hotspot_version(survey->jvm) >= 21;
		zgc->sequence = address_of(survey, is_x ? "XGlobalSeqNum" : "ZGlobalSeqNum");
	}
}

struct error *collector_identify(const struct heap *heap, enum collector_kind *ret)
{
	static const char *const flags[] = {
		[COLLECTOR_SERIAL] = "UseSerialGC", [COLLECTOR_PARALLEL] = "UseParallelGC",
		[COLLECTOR_G1] = "UseG1GC",	    [COLLECTOR_SHENANDOAH] = "UseShenandoahGC",
		[COLLECTOR_Z] = "UseZGC",
	};
	const struct hotspot *jvm = heap_jvm(heap);
	// The collectors' own structures change from one JDK to the next, and no table says how.
	if (hotspot_version(jvm) > LAST_KNOWN_JDK)
		return error_hint(error_create("the collectors of JDK %d are not known yet",
					       hotspot_version(jvm)),
				  COLLECTOR_HINT);
	for (*ret = 0; *ret < ARRAY_SIZE(flags); ++*ret) {
		if (hotspot_flag(jvm, flags[*ret])) {
			*ret = heap_layout(heap)->zgc.generational ? COLLECTOR_GENERATIONAL_Z
								   : *ret;
			return NULL;
		}
	}
	// JDK 8 sets no flag when it chooses Serial by itself.
	*ret = COLLECTOR_SERIAL;
	if (hotspot_version(jvm) == 8 && !hotspot_flag(jvm, "UseConcMarkSweepGC") &&
	    !hotspot_flag(jvm, "UseParNewGC"))
		return NULL;
	return error_hint(error_create("this JVM's collector cannot be followed"), COLLECTOR_HINT);
}

struct error *collector_describe(const struct probed_file *libjvm, void **ret)
{
	const struct heap *heap = hotspot_runtime_heap(libjvm->runtime);
	const struct hotspot *jvm = heap_jvm(heap);
	enum collector_kind kind;
	struct error *err = collector_identify(heap, &kind);
	if (err)
		return err;
	CLEANUP(free) struct collector_config *config = xcalloc(1, sizeof(*config));
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*hotspot_memory(jvm)};
	struct memory memory = memory_cached(&cache);
	struct survey survey = {
		libjvm, heap, jvm, &memory, hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap),
		config};
	read_range(&survey, survey.collected_heap + heap_fields(heap)->reserved.offset,
		   &config->heap_start, &config->heap_size);
	if (hotspot_version(jvm) >= 24) {
		config->self_forwarded_bit = SELF_FORWARDED_BIT;
		config->forwarding_mask = heap_layout(heap)->header == HEADER_COMPACT
						  ? (1ULL << COMPACT_FORWARDING_BITS) - 1
						  : UINT64_MAX;
	}
	if (kind == COLLECTOR_SERIAL)
		describe_serial(&survey);
	else if (kind == COLLECTOR_PARALLEL)
		describe_parallel(&survey);
	else if (kind == COLLECTOR_G1)
		describe_g1(&survey);
	else if (kind == COLLECTOR_SHENANDOAH)
		describe_shenandoah(&survey);
	else
		describe_zgc(&survey, kind == COLLECTOR_GENERATIONAL_Z);
	if (survey.missing)
		return error_hint(error_create("cannot find %s", survey.missing), COLLECTOR_HINT);
	*ret = TAKE(config);
	return NULL;
}
