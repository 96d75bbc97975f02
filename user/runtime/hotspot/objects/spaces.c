#include "runtime/hotspot/objects/spaces.h"

static const struct collector_type *const collectors[] = {
	&g1_collector, &parallel_collector, &z_collector, &shenandoah_collector, &serial_collector,
};

static const struct {
	const char *name, *flag;
} unknown_collectors[] = {{"CMS", "UseConcMarkSweepGC"}, {"Epsilon", "UseEpsilonGC"}};

// On a small machine, JDK 8 chooses Serial without setting its flag.
static struct error *find_collector(const struct hotspot *jvm, const struct collector_type **ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(unknown_collectors); i++)
		if (hotspot_flag(jvm, unknown_collectors[i].flag))
			return error_create("Smolder does not know the heap of the %s collector",
					    unknown_collectors[i].name);
	size_t i = 0;
	while (i + 1 < ARRAY_SIZE(collectors) && !hotspot_flag(jvm, collectors[i]->flag))
		i++;
	*ret = collectors[i];
	return NULL;
}

struct error *spaces_open(struct heap *heap, struct spaces *ret)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct object_fields *fields = heap_fields(heap);
	uint64_t address = hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap);
	uint64_t reserved = address + fields->reserved.offset;
	*ret = (struct spaces){jvm, heap, .address = address};
	ret->start = hotspot_read(jvm, reserved, fields->region_start);
	ret->end = ret->start + 8 * hotspot_read(jvm, reserved, fields->region_words);
	return find_collector(jvm, &ret->collector) ?: ret->collector->open(ret);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct space *)a)->start, ((const struct space *)b)->start);
}

void spaces_list(const struct spaces *spaces, struct space_list *list)
{
	list->spaces.count = 0;
	list->is_moving = false;
	spaces->collector->list(spaces, list);
	VEC_SORT(&list->spaces, compare_starts);
	size_t kept = 0;
	uint64_t free_from = spaces->start;
	VEC_FOREACH(space, &list->spaces) {
		if (space->start < free_from || space->top <= space->start ||
		    space->top > spaces->end || (space->start | space->top) % 8)
			continue;
		free_from = space->top;
		list->spaces.items[kept++] = *space;
	}
	list->spaces.count = kept;
}

// In every JDK from 8 on, CollectedHeap::_total_full_collections follows _total_collections.
struct heap_moment spaces_moment(const struct spaces *spaces)
{
	const struct memory *memory = hotspot_memory(spaces->jvm);
	struct vm_field count = hotspot_layout(spaces->jvm)->collection_count;
	struct heap_epoch epoch = heap_epoch(spaces->heap);
	return (struct heap_moment){
		.collections = epoch.number +
			       (spaces->safepoints ? memory_word(memory, spaces->safepoints) : 0),
		.full_collections = hotspot_read(spaces->jvm, spaces->address + count.size, count),
		.marks = g1_marks_bits(spaces->jvm, &spaces->marks),
		.in_pause = epoch.in_pause,
	};
}

const struct space *space_list_find(const struct space_list *list, uint64_t address)
{
	size_t below = VEC_COUNT_UP_TO(&list->spaces, start, address);
	return below && address < list->spaces.items[below - 1].top ? &list->spaces.items[below - 1]
								    : NULL;
}
