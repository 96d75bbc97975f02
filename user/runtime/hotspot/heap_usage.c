#include "runtime/hotspot/heap_usage.h"

#include "base/text.h"
#include "runtime/hotspot/perf_data.h"

#define MAX_NUMA_NODES 1024
#define Z_PER_NUMA_STRIDE 4096
#define TRIES 3

// Follows the fields of one JVM, and remembers whether any was missing.
struct trail {
	const struct hotspot *jvm;
	bool is_lost;
};

static struct vm_field field(struct trail *trail, const char *names)
{
	struct vm_field found = vmstructs_field(hotspot_tables(trail->jvm), names);
	trail->is_lost |= !found.exists;
	return found;
}

static bool has_field(const struct trail *trail, const char *names)
{
	return vmstructs_field(hotspot_tables(trail->jvm), names).exists;
}

// All of these fields are pointers or sizes.
static uint64_t word(struct trail *trail, uint64_t object, const char *names)
{
	return memory_word(hotspot_memory(trail->jvm), object + field(trail, names).offset);
}

static uint64_t used_by_g1(struct trail *trail, uint64_t heap)
{
	if (has_field(trail, "G1Allocator::_summary_bytes_used"))
		heap = word(trail, heap, "G1CollectedHeap::_allocator");
	return word(trail, heap,
		    "G1CollectedHeap::_summary_bytes_used|G1Allocator::_summary_bytes_used");
}

static uint64_t used_in_space(struct trail *trail, uint64_t space, const char *bottom_field,
			      const char *top_field)
{
	uint64_t bottom = word(trail, space, bottom_field), top = word(trail, space, top_field);
	return top > bottom ? top - bottom : 0;
}

static uint64_t used_in_mutable(struct trail *trail, uint64_t owner, const char *space_field)
{
	return used_in_space(trail, word(trail, owner, space_field),
			     "MutableSpace::_bottom|ImmutableSpace::_bottom", "MutableSpace::_top");
}

static uint64_t used_in_contiguous(struct trail *trail, uint64_t owner, const char *space_field)
{
	return used_in_space(trail, word(trail, owner, space_field),
			     "ContiguousSpace::_bottom|Space::_bottom", "ContiguousSpace::_top");
}

static uint64_t used_by_parallel(struct trail *trail, uint64_t heap)
{
	// These two generations are static up to JDK 25.
	uint64_t base = field(trail, "ParallelScavengeHeap::_old_gen").offset >> 16 ? 0 : heap;
	uint64_t young = word(trail, base, "ParallelScavengeHeap::_young_gen");
	uint64_t old = word(trail, base, "ParallelScavengeHeap::_old_gen");
	return used_in_mutable(trail, young, "PSYoungGen::_eden_space") +
	       used_in_mutable(trail, young, "PSYoungGen::_from_space") +
	       used_in_mutable(trail, old, "PSOldGen::_object_space");
}

// JDK 8 has the two generations in an array.
static uint64_t generation(struct trail *trail, uint64_t heap, bool old)
{
	if (has_field(trail, "GenCollectedHeap::_gens"))
		return word(trail, heap + (old ? 8 : 0), "GenCollectedHeap::_gens");
	return word(trail, heap,
		    old ? "SerialHeap::_old_gen|GenCollectedHeap::_old_gen"
			: "SerialHeap::_young_gen|GenCollectedHeap::_young_gen");
}

static uint64_t used_in_def_new(struct trail *trail, uint64_t heap)
{
	uint64_t young = generation(trail, heap, false);
	return used_in_contiguous(trail, young, "DefNewGeneration::_eden_space") +
	       used_in_contiguous(trail, young, "DefNewGeneration::_from_space");
}

static uint64_t used_by_serial(struct trail *trail, uint64_t heap)
{
	return used_in_def_new(trail, heap) +
	       used_in_contiguous(
		       trail, generation(trail, heap, true),
		       "TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space");
}

// The old generation of CMS has free lists, whose sum only a performance counter gives.
static uint64_t used_by_cms(struct trail *trail, uint64_t heap)
{
	CLEANUP(perf_data_clear) struct perf_data counters;
	trail->is_lost |= !perf_data_read_memory(trail->jvm, &counters);
	return trail->is_lost
		       ? 0
		       : used_in_def_new(trail, heap) +
				 perf_data_number(&counters, "sun.gc.generation.1.space.0.used");
}

static uint64_t used_by_shenandoah(struct trail *trail, uint64_t heap)
{
	if (has_field(trail, "ShenandoahHeap::_used"))
		return word(trail, heap, "ShenandoahHeap::_used");
	return word(trail, word(trail, heap, "ShenandoahHeap::_global_generation"),
		    "ShenandoahGeneration::_used");
}

static uint64_t used_by_zgc(struct trail *trail, uint64_t heap)
{
	// In JDK 21 and 22, the classes of the ZGC with one generation start with X.
	if (has_field(trail, "XHeap::_page_allocator") &&
	    !hotspot_flag(trail->jvm, "ZGenerational"))
		return word(trail,
			    heap + field(trail, "XCollectedHeap::_heap").offset +
				    field(trail, "XHeap::_page_allocator").offset,
			    "XPageAllocator::_used");
	uint64_t allocator = heap + field(trail, "ZCollectedHeap::_heap").offset +
			     field(trail, "ZHeap::_page_allocator").offset;
	if (has_field(trail, "ZPageAllocator::_used"))
		return word(trail, allocator, "ZPageAllocator::_used");
	uint64_t first = word(trail, allocator + field(trail, "ZPageAllocator::_partitions").offset,
			      "ZPerNUMAZPartition::_addr");
	uint64_t nodes = hotspot_read(trail->jvm, 0, field(trail, "ZNUMA::_count")), used = 0;
	for (uint64_t node = 0; node < MIN(MAX(nodes, 1), MAX_NUMA_NODES); node++)
		used += word(trail, first + node * Z_PER_NUMA_STRIDE, "ZPartition::_used");
	return used;
}

static uint64_t used_by_epsilon(struct trail *trail, uint64_t heap)
{
	return used_in_contiguous(trail, heap, "EpsilonHeap::_space");
}

bool heap_usage_read(const struct hotspot *jvm, uint64_t *ret_bytes)
{
	static const struct {
		const char *flag;
		uint64_t (*used)(struct trail *trail, uint64_t heap);
	} collectors[] = {
		{"UseG1GC", used_by_g1},
		{"UseParallelGC", used_by_parallel},
		{"UseZGC", used_by_zgc},
		{"UseShenandoahGC", used_by_shenandoah},
		{"UseConcMarkSweepGC", used_by_cms},
		{"UseEpsilonGC", used_by_epsilon},
		{"UseSerialGC", used_by_serial},
	};
	// On a small machine, JDK 8 uses the serial collector without setting its flag.
	size_t index = 0;
	while (index + 1 < ARRAY_SIZE(collectors) && !hotspot_flag(jvm, collectors[index].flag))
		index++;
	struct trail trail = {jvm};
	uint64_t heap = hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap);
	*ret_bytes = collectors[index].used(&trail, heap);
	return heap && !trail.is_lost;
}

struct search {
	struct heap *heap;
	struct direct_usage *usage;
};

static void visit_class(void *context, uint64_t klass, const char *name)
{
	struct search *search = context;
	if (!text_equals(name, "java/nio/Bits"))
		return;
	struct static_field found = heap_find_static(search->heap, klass, "RESERVED_MEMORY");
	search->usage->reserved =
		found.offset ? found : heap_find_static(search->heap, klass, "reservedMemory");
}

uint64_t direct_usage_read(struct heap *heap, struct direct_usage *usage)
{
	if (!usage->reserved.klass) {
		usage->classes.parent = subclasses_root(heap);
		subclasses_visit_new(heap, &usage->classes, visit_class,
				     &(struct search){heap, usage});
	}
	// A collection may be moving the counter.
	for (int try = 0; usage->reserved.offset && try < TRIES; try++) {
		struct heap_epoch epoch = heap_epoch(heap);
		uint64_t bytes = heap_integer(heap, heap_static_reference(heap, usage->reserved),
					      "java/util/concurrent/atomic/AtomicLong.value", 8);
		if (heap_is_undisturbed(heap, epoch))
			return usage->last_bytes = bytes;
		usage->last_bytes = bytes ?: usage->last_bytes;
	}
	return usage->last_bytes;
}
