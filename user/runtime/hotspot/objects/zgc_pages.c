// Lists the spaces of ZGC, which are the pages in its page table. Where it maps the heap three
// times, they are given in the view that objects are moved to.
#include "base/alloc.h"
#include "runtime/hotspot/objects/spaces.h"

#define ENTRIES_PER_READ 32768
#define MAX_OFFSET_MASK ((1ULL << 44) - 1)
#define MAX_MEDIUM_PAGE_SIZE (32 << 20)
#define OBJECTS_PER_MEDIUM_PAGE 8192

enum page_type {
	PAGE_SMALL,
	PAGE_MEDIUM,
	PAGE_LARGE
};

// JDK 21 to 23 have both kinds of ZGC, and spell the types of the older one with an X.
#define SPECS(NAME) \
	SPACE_FIELD(manager, NAME("CollectedHeap::_heap"), VM_ANY_SIZE), \
		SPACE_FIELD(table, NAME("Heap::_page_table") "|ZHeap::_pagetable", VM_ANY_SIZE), \
		SPACE_FIELD(regions, \
			    NAME("GranuleMapForPageTable::_map") "|ZAddressRangeMapForPageTable::" \
								 "_map", \
			    8), \
		SPACE_FIELD(state, NAME("Page::_type"), 1), \
		SPACE_FIELD(range, NAME("Page::_virtual"), VM_ANY_SIZE), \
		SPACE_FIELD(range_start, NAME("VirtualMemory::_start"), 8), \
		SPACE_FIELD(range_end, NAME("VirtualMemory::_end"), 8 | VM_OPTIONAL), \
		SPACE_FIELD(range_size, NAME("VirtualMemory::_size"), 8 | VM_OPTIONAL), \
		SPACE_FIELD(top, NAME("Page::_top"), 8 | VM_OPTIONAL), \
		SPACE_FIELD(sequence, NAME("Page::_seqnum"), 4 | VM_OPTIONAL), \
		SPACE_FIELD(references, NAME("Forwarding::_ref_count"), 4 | VM_OPTIONAL)
#define Z(name) "Z" name
#define X_OR_Z(name) "X" name "|Z" name

static const struct vm_field_spec generational_specs[] = {SPECS(Z)};
static const struct vm_field_spec single_specs[] = {SPECS(X_OR_Z)};

static struct error *open_zgc(struct spaces *spaces)
{
	const struct zgc_layout *zgc = &heap_layout(spaces->heap)->zgc;
	struct space_fields *fields = &spaces->fields;
	struct error *err = vmstructs_resolve(hotspot_tables(spaces->jvm),
					      zgc->generational ? generational_specs : single_specs,
					      ARRAY_SIZE(single_specs), fields);
	if (err)
		return err;
	if (!zgc->bad_mask || zgc->offset_mask > MAX_OFFSET_MASK)
		return error_create("its ZGC has an unknown layout");
	// JDK 11 exports neither of these.
	if (!fields->top.exists)
		fields->top = (struct vm_field){fields->range.offset + 16, 8, true};
	if (!fields->sequence.exists)
		fields->sequence = (struct vm_field){4, 4, true};
	spaces->offset_mask = zgc->offset_mask;
	spaces->start = zgc->new_base;
	spaces->end = zgc->new_base + zgc->offset_mask + 1;
	return NULL;
}

struct lister {
	const struct spaces *spaces;
	const struct zgc_layout *zgc;
	struct memory memory;
	uint64_t medium_size;
	uint32_t newest_sequence, oldest_forwarded; // of the pages of JDK 11
};

// From JDK 25 on, a medium page can be smaller than the size that sets its alignment.
static uint64_t largest_medium_page(const struct hotspot *jvm)
{
	uint64_t flag = vmstructs_flag(hotspot_tables(jvm), "MaxHeapSize");
	uint64_t size = memory_word(hotspot_memory(jvm), flag) / 32;
	return MIN(1ULL << (63 - __builtin_clzll(size | 1)), MAX_MEDIUM_PAGE_SIZE);
}

// A forwarding counts references to its page until the last object has left it.
static bool is_being_emptied(const struct lister *lister, uint64_t offset)
{
	for (size_t i = 0; i < ARRAY_SIZE(lister->zgc->maps) && lister->zgc->maps[i]; i++) {
		uint64_t forwarding = memory_word(
			&lister->memory, lister->zgc->maps[i] + 8 * (offset >> ZGC_GRANULE_SHIFT));
		if (forwarding &&
		    vm_field_read(&lister->memory, forwarding, lister->spaces->fields.references))
			return true;
	}
	return false;
}

// Up to JDK 12, free pages stay in the table, with no references, which are counted just before the
// forwarding table. A page keeps that table when it is used again, with a new sequence number.
static bool note_old_style_page(struct lister *lister, uint64_t page, uint32_t sequence)
{
	uint64_t forwarding = page + lister->zgc->entries;
	if (!memory_integer(&lister->memory, forwarding - 8, 4))
		return false;
	lister->newest_sequence = MAX(lister->newest_sequence, sequence);
	if (memory_word(&lister->memory, page + lister->zgc->length))
		lister->oldest_forwarded = MIN(lister->oldest_forwarded, sequence);
	return true;
}

static void add_page(struct lister *lister, uint64_t page, struct space_list *list)
{
	const struct space_fields *fields = &lister->spaces->fields;
	const struct memory *memory = &lister->memory;
	uint64_t range = page + fields->range.offset;
	uint64_t start = vm_field_read(memory, range, fields->range_start);
	uint64_t size = fields->range_size.exists
				? vm_field_read(memory, range, fields->range_size)
				: vm_field_read(memory, range, fields->range_end) - start;
	uint64_t top = vm_field_read(memory, page, fields->top);
	uint32_t sequence = vm_field_read(memory, page, fields->sequence);
	enum page_type type = vm_field_read(memory, page, fields->state);
	if (top - start > size ||
	    (lister->zgc->in_pages && !note_old_style_page(lister, page, sequence)))
		return;
	list->is_moving |= !lister->zgc->in_pages && is_being_emptied(lister, start);
	uint64_t medium_size = MAX(MIN(size, MAX_MEDIUM_PAGE_SIZE), lister->medium_size);
	VEC_PUSH(&list->spaces,
		 {
			 .start = lister->zgc->new_base + start,
			 .top = lister->zgc->new_base + top,
			 .identity = page ^ (uint64_t)sequence << 44,
			 .alignment =
				 type == PAGE_MEDIUM ? medium_size / OBJECTS_PER_MEDIUM_PAGE : 0,
			 .has_one_object = type == PAGE_LARGE,
		 });
}

static void list_pages(const struct spaces *spaces, struct space_list *list)
{
	const struct space_fields *fields = &spaces->fields;
	const struct memory *memory = hotspot_memory(spaces->jvm);
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*memory};
	struct lister lister = {spaces,
				&heap_layout(spaces->heap)->zgc,
				memory_cached(&cache),
				largest_medium_page(spaces->jvm),
				0,
				UINT32_MAX};
	uint64_t map = spaces->address + fields->manager.offset + fields->table.offset;
	uint64_t table = hotspot_read(spaces->jvm, map, fields->regions);
	uint64_t count = (lister.zgc->offset_mask + 1) >> ZGC_GRANULE_SHIFT, previous = 0;
	// Where the map has a member before its array, that is its length, which can be less.
	uint64_t length = fields->regions.offset ? memory_word(memory, map) : count;
	count = MIN(count, length);
	CLEANUP(free) uint64_t *entries = xcalloc(ENTRIES_PER_READ, sizeof(*entries));
	for (uint64_t first = 0; first < count; first += ENTRIES_PER_READ) {
		size_t part = MIN(count - first, ENTRIES_PER_READ);
		if (!memory_read(memory, entries, 8 * part, table + 8 * first))
			break;
		for (size_t i = 0; i < part; i++) {
			uint64_t page = entries[i] & ~1ULL;
			if (page && page != previous)
				add_page(&lister, page, list);
			previous = page;
		}
	}
	list->is_moving |= lister.oldest_forwarded < lister.newest_sequence;
}

const struct collector_type z_collector = {
	.name = "ZGC",
	.flag = "UseZGC",
	.has_regions = true,
	.inexactness = "moves objects while the application runs, and leaves gaps in which dead "
		       "objects look like new ones",
	.open = open_zgc,
	.list = list_pages,
};
