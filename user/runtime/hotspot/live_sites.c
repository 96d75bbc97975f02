#include "runtime/hotspot/live_sites.h"

#include "bpf/abi/collector.h"
#include "runtime/hotspot/alloc_sites.h"
#include "runtime/hotspot/collector.h"
#include "runtime/hotspot/runtime.h"

#define ONLY(kind) (1U << (kind))
#define STOPPING (ONLY(COLLECTOR_SERIAL) | ONLY(COLLECTOR_PARALLEL) | ONLY(COLLECTOR_G1))
#define COMPACTING (STOPPING | ONLY(COLLECTOR_SHENANDOAH))

// The names are whole, because a prefix would also match the cold parts of a function.
static const struct hook {
	unsigned collectors;
	enum collector_step step;
	const char *names[5]; // as the JDKs call it; the first that exists counts
} hooks[] = {
	{COMPACTING,
	 STEP_ENDED,
	 {"_ZN15GCMemoryManager6gc_endEbbbbN7GCCause5CauseEbPKc",
	  "_ZN15GCMemoryManager6gc_endEbbbbN7GCCause5CauseEb"}},
	{COMPACTING,
	 STEP_ROOTS,
	 {"_ZN7Threads7oops_doEP10OopClosureP14NMethodClosure",
	  "_ZN7Threads7oops_doEP10OopClosureP15CodeBlobClosure",
	  "_ZN7Threads7oops_doEP10OopClosureP10CLDClosureP15CodeBlobClosure"}},
	{COMPACTING,
	 STEP_ROOTS,
	 {"_ZN7Threads25possibly_parallel_oops_doEbP10OopClosureP14NMethodClosure",
	  "_ZN7Threads25possibly_parallel_oops_doEbP10OopClosureP15CodeBlobClosure",
	  "_ZN7Threads25possibly_parallel_oops_doEP10OopClosureP10CLDClosureP15CodeBlobClosure"}},
	{STOPPING,
	 STEP_TRACED,
	 {"_ZNK8GCTracer25report_gc_reference_statsERK23ReferenceProcessorStats"}},
	{ONLY(COLLECTOR_G1),
	 STEP_MARKING_BEGINS,
	 {"_ZN16G1ConcurrentMark20pre_concurrent_startEN7GCCause5CauseE",
	  "_ZN16G1ConcurrentMark16pre_initial_markEv",
	  "_ZN14ConcurrentMark25checkpointRootsInitialPreEv"}},

	{ONLY(COLLECTOR_SHENANDOAH),
	 STEP_EVACUATED,
	 {"_ZN14ShenandoahHeap25update_heap_region_statesEb"}},
	{ONLY(COLLECTOR_SHENANDOAH),
	 STEP_FULL_MARKED,
	 {"_ZN16ShenandoahFullGC33phase2_calculate_target_addressesEPP23ShenandoahHeapRegionSet"}},
	{ONLY(COLLECTOR_SHENANDOAH),
	 STEP_MARKED,
	 {"_ZN20ShenandoahGeneration34prepare_regions_and_collection_setEb",
	  "_ZN14ShenandoahHeap34prepare_regions_and_collection_setEb"}},
	{ONLY(COLLECTOR_SHENANDOAH),
	 STEP_MARKING_BEGINS,
	 {"_ZN22ShenandoahConcurrentGC15entry_init_markEv"}},
	// A degenerated collection passes only this function.
	{ONLY(COLLECTOR_SHENANDOAH),
	 STEP_MARKING_BEGINS,
	 {"_ZN20ShenandoahGeneration10prepare_gcEv", "_ZN14ShenandoahHeap10prepare_gcEv"}},

	// JDK 21 to 23 have both kinds of ZGC, and spell the older one with an X.
	{ONLY(COLLECTOR_Z),
	 STEP_Z_RELOCATED,
	 {"_ZN9XStatHeap19set_at_relocate_endERK19XPageAllocatorStatsm",
	  "_ZN9ZStatHeap19set_at_relocate_endERK19ZPageAllocatorStatsm",
	  "_ZN9ZStatHeap19set_at_relocate_endEmmmmmm"}},
	{ONLY(COLLECTOR_Z),
	 STEP_Z_MARKED,
	 {"_ZN9XStatHeap15set_at_mark_endERK19XPageAllocatorStats",
	  "_ZN9ZStatHeap15set_at_mark_endERK19ZPageAllocatorStats",
	  "_ZN9ZStatHeap15set_at_mark_endEmmm"}},
	{ONLY(COLLECTOR_GENERATIONAL_Z),
	 STEP_Z_RELOCATED,
	 {"_ZN9ZStatHeap15at_relocate_endERK19ZPageAllocatorStatsb"}},
	{ONLY(COLLECTOR_GENERATIONAL_Z),
	 STEP_Z_MARKED,
	 {"_ZN9ZStatHeap11at_mark_endERK19ZPageAllocatorStats"}},
};

static struct error *add_hook(struct elf_file *elf, const struct hook *hook,
			      struct probe_site_vec *sites)
{
	for (const char *const *name = hook->names; *name; name++) {
		uint64_t address;
		if (elf_find_symbol(elf, *name, &address)) {
			VEC_PUSH(sites, {address, .cookie = {.kind = PROBE_COLLECTOR,
							     .klass_argument = hook->step}});
			return NULL;
		}
	}
	return error_hint(error_create("there is no function %s", hook->names[0]), COLLECTOR_HINT);
}

static void warn_of_blind_spots(const struct hotspot *jvm, struct profile *notes)
{
	int version = hotspot_version(jvm);
	if (version != 8 && version != 11 && version != 17 && version != 21 && version != 25)
		profile_warn(
			notes,
			"live has been tried on JDK 8, 11, 17, 21 and 25 only; if JDK %d marks "
			"objects in another way, some live objects are missing",
			version);
	alloc_sites_warn_of_fast_refill(jvm, notes);
}

struct error *live_sites_find(const struct probed_file *file, struct probe_site_vec *sites,
			      bool *incomplete)
{
	struct heap *heap = hotspot_runtime_heap(file->runtime);
	if (!heap) {
		*incomplete = runtime_is_starting(file->runtime) || file->forked;
		return *incomplete ? NULL
				   : error_hint(error_create("the JVM's heap cannot be read"),
						"leave out --java perfmap");
	}
	CLEANUP(vec_free) struct probe_site_vec tracers = {0};
	alloc_sites_find_tracers(file->elf, &tracers);
	if (tracers.count < 2)
		return error_hint(
			error_create("there are no symbols, so the collector cannot be followed"),
			"install the JDK's debug symbols; `-e retained` needs no symbols, and "
			"shows what keeps objects alive");
	if (tracers.items[0].cookie.size_argument != 2)
		return error_hint(
			error_create("this JVM does not say where it allocates an object"),
			"use 8u262 or later");
	enum collector_kind kind;
	struct error *err = collector_identify(heap, &kind);
	// The breakpoints are set in this order, so no sampled object can move unseen.
	for (size_t i = 0; !err && i < ARRAY_SIZE(hooks); i++)
		if (hooks[i].collectors & ONLY(kind))
			err = add_hook(file->elf, &hooks[i], sites);
	if (!err)
		warn_of_blind_spots(heap_jvm(heap), file->notes);
	tracers.items[0].cookie.kind = PROBE_TLAB;
	VEC_APPEND(sites, tracers.items, tracers.count);
	return err;
}
