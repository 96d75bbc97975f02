// Lists the spaces of G1 and Shenandoah, which each keep an array of pointers to their regions.
#include "base/alloc.h"
#include "runtime/hotspot/objects/spaces.h"
#include "runtime/hotspot/perf_data.h"

#include <string.h>

#define MAX_REGIONS (1 << 20)
#define MAX_REGION_BYTES 512
// Up to JDK 19. The regions of the class data archive are not marked.
#define G1_OLD_BITS 28
#define G1_ARCHIVE_BIT 32

enum region_use {
	REGION_FREE,
	REGION_EDEN,
	REGION_SURVIVOR,
	REGION_OLD,
	REGION_MOVING,	  // its objects are being moved out
	REGION_CONTINUES, // more of the humongous object that starts in a region before it
};

static const struct vm_field_spec g1_specs[] = {
	SPACE_FIELD(manager, "G1CollectedHeap::_hrm", VM_ANY_SIZE),
	SPACE_FIELD(table, "G1HeapRegionManager::_regions|HeapRegionManager::_regions",
		    VM_ANY_SIZE),
	SPACE_FIELD(regions, "G1HeapRegionTable::_base", 8),
	SPACE_FIELD(region_count, "G1HeapRegionTable::_length", 8),
	SPACE_FIELD(bottom, "G1HeapRegion::_bottom|HeapRegion::_bottom|Space::_bottom", 8),
	SPACE_FIELD(top,
		    "G1HeapRegion::_top|HeapRegion::_top|G1ContiguousSpace::_top|"
		    "G1OffsetTableContigSpace::_top",
		    8),
	SPACE_FIELD(state, "G1HeapRegion::_type|HeapRegion::_type", 4 | VM_OPTIONAL),
};

static const struct vm_field_spec shenandoah_specs[] = {
	SPACE_FIELD(regions, "ShenandoahHeap::_regions", 8),
	SPACE_FIELD(region_count, "ShenandoahHeap::_num_regions", 8),
	SPACE_FIELD(bottom, "ShenandoahHeapRegion::_bottom", 8),
	SPACE_FIELD(top, "ShenandoahHeapRegion::_top", 8),
	SPACE_FIELD(state, "ShenandoahHeapRegion::_state", 4),
};

// How much of a region's struct is read.
static size_t region_bytes(const struct spaces *spaces)
{
	const struct space_fields *fields = &spaces->fields;
	return MAX(MAX(fields->bottom.offset, fields->top.offset),
		   MAX(fields->state.offset, spaces->marks.limit_offset)) +
	       8;
}

static struct error *check_region_bytes(const struct spaces *spaces)
{
	if (region_bytes(spaces) > MAX_REGION_BYTES)
		return error_create("its collector's regions have an unknown layout");
	return NULL;
}

static uint64_t region_table(const struct spaces *spaces)
{
	return spaces->address + spaces->fields.manager.offset + spaces->fields.table.offset;
}

static struct error *open_g1(struct spaces *spaces)
{
	const struct vmstructs *tables = hotspot_tables(spaces->jvm);
	struct space_fields *fields = &spaces->fields;
	struct error *err = vmstructs_resolve(tables, g1_specs, ARRAY_SIZE(g1_specs), fields);
	if (err)
		return err;
	// JDK 8 does not export the type. It follows the remembered set, the index and one byte.
	uint64_t base_size = vmstructs_type_size(tables, "G1OffsetTableContigSpace");
	if (!fields->state.exists && !base_size)
		return error_create("its VMStructs table lacks the field HeapRegion::_type");
	if (!fields->state.exists)
		fields->state.offset = base_size + 16;
	uint64_t regions = hotspot_read(spaces->jvm, region_table(spaces), fields->regions);
	spaces->marks = g1_marks_find(spaces->jvm, spaces->address, spaces->start, spaces->end,
				      memory_word(hotspot_memory(spaces->jvm), regions));
	return check_region_bytes(spaces);
}

// Before JDK 22, Shenandoah does not count its concurrent collections. Each has several pauses.
static struct error *open_shenandoah(struct spaces *spaces)
{
	CLEANUP(perf_data_clear) struct perf_data data = {0};
	if (perf_data_read_memory(spaces->jvm, &data))
		spaces->safepoints =
			perf_data_address(&data, "sun.rt.safepoints", PERF_DATA_NUMBER);
	return vmstructs_resolve(hotspot_tables(spaces->jvm), shenandoah_specs,
				 ARRAY_SIZE(shenandoah_specs), &spaces->fields)
		       ?: check_region_bytes(spaces);
}

// These bits of HeapRegionType are the same from JDK 8 to 25.
static enum region_use g1_use(uint32_t tag)
{
	if (tag & 2)
		return tag & 1 ? REGION_SURVIVOR : REGION_EDEN;
	if (tag & 4)
		return tag & 1 ? REGION_CONTINUES : REGION_OLD;
	return tag ? REGION_OLD : REGION_FREE;
}

// By ShenandoahHeapRegion::RegionState. The others are empty, or trash.
static enum region_use shenandoah_use(uint32_t state)
{
	static const enum region_use uses[] = {
		[2] = REGION_OLD,    [3] = REGION_OLD, [4] = REGION_CONTINUES, [5] = REGION_OLD,
		[6] = REGION_MOVING, [7] = REGION_OLD, [8] = REGION_MOVING,
	};
	return state < ARRAY_SIZE(uses) ? uses[state] : REGION_FREE;
}

static void add_region(struct space_list *list, struct space space, enum region_use use)
{
	struct space *last =
		list->spaces.count ? &list->spaces.items[list->spaces.count - 1] : NULL;
	if (use == REGION_CONTINUES && last && last->top >= space.start) {
		last->top = MAX(last->top, space.top);
		last->has_one_object = true;
	}
	if (use == REGION_FREE || use == REGION_CONTINUES)
		return;
	list->is_moving |= use == REGION_MOVING;
	space.age = use == REGION_EDEN	     ? SPACE_EDEN
		    : use == REGION_SURVIVOR ? SPACE_SURVIVOR
					     : SPACE_OLD;
	VEC_PUSH(&list->spaces, space);
}

static void list_regions(const struct spaces *spaces, enum region_use (*use_of)(uint32_t state),
			 struct space_list *list)
{
	const struct memory *memory = hotspot_memory(spaces->jvm);
	const struct space_fields *fields = &spaces->fields;
	uint64_t table = region_table(spaces), marks = g1_marks_bits(spaces->jvm, &spaces->marks);
	size_t count = hotspot_read(spaces->jvm, table, fields->region_count);
	if (count > MAX_REGIONS)
		return;
	CLEANUP(free) uint64_t *regions = xcalloc(count + 1, sizeof(*regions));
	if (!memory_read(memory, regions, count * sizeof(*regions),
			 hotspot_read(spaces->jvm, table, fields->regions)))
		return;
	size_t size = region_bytes(spaces);
	for (size_t i = 0; i < count; i++) {
		uint8_t bytes[MAX_REGION_BYTES];
		if (!regions[i] || !memory_read(memory, bytes, size, regions[i]))
			continue;
		struct space space = {.marks = marks};
		uint32_t state;
		memcpy(&space.start, bytes + fields->bottom.offset, sizeof(space.start));
		memcpy(&space.top, bytes + fields->top.offset, sizeof(space.top));
		memcpy(&state, bytes + fields->state.offset, sizeof(state));
		if (marks && state & G1_OLD_BITS && !(state & G1_ARCHIVE_BIT))
			memcpy(&space.marked_top, bytes + spaces->marks.limit_offset,
			       sizeof(space.marked_top));
		add_region(list, space, use_of(state));
	}
}

static void list_g1(const struct spaces *spaces, struct space_list *list)
{
	list_regions(spaces, g1_use, list);
}

static void list_shenandoah(const struct spaces *spaces, struct space_list *list)
{
	list_regions(spaces, shenandoah_use, list);
}

const struct collector_type g1_collector = {
	.name = "G1",
	.flag = "UseG1GC",
	.has_regions = true,
	.open = open_g1,
	.list = list_g1,
};

const struct collector_type shenandoah_collector = {
	.name = "Shenandoah",
	.flag = "UseShenandoahGC",
	.has_regions = true,
	.inexactness = "moves objects while the application runs",
	.open = open_shenandoah,
	.list = list_shenandoah,
};
