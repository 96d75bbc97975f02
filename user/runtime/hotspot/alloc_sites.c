#include "runtime/hotspot/alloc_sites.h"

#include "base/clock.h"
#include "base/reader.h"
#include "base/text.h"
#include "proc/process.h"
#include "runtime/hotspot/runtime.h"
#include "symbolizer/elf/eh_frame.h"
#include "symbolizer/hotspot/code.h"

// The compilers make their stubs on their own threads, shortly after the JVM's start.
#define STUB_PATIENCE_NS (10 * NS_PER_S)
#define MAX_STUB_BYTES 2048
#define C2_TIER 4

struct entry {
	const char *names[4]; // as the JDKs call it
	union probe_cookie cookie;
};

#define ARGUMENTS(probe_kind, klass, size) \
	{ \
		.kind = (probe_kind), .klass_argument = (klass), .size_argument = (size) \
	}

// Before 8u262, these functions were not given the object.
static const struct entry tracers[] = {
	{{"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP*",
	  "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP*"},
	 ARGUMENTS(PROBE_TRACER, 0, 2)},
	{{"_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP*",
	  "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP*"},
	 ARGUMENTS(PROBE_TRACER, 0, 2)},
	{{"_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandlem*"},
	 ARGUMENTS(PROBE_TRACER, 0, 1)},
	{{"_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandlem*"},
	 ARGUMENTS(PROBE_TRACER, 0, 1)},
};

// The stubs through which compiled code calls the runtime: C1's, then C2's. Each has its
// names up to JDK 21, in JDK 25, and in JDK 27.
static const struct entry stubs[] = {
	{{"new_instance Runtime1 stub", "C1 Runtime new_instance_blob",
	  "new_instance_blob (C1 runtime)"},
	 ARGUMENTS(PROBE_INSTANCE, 1, 0)},
	{{"new_type_array Runtime1 stub", "C1 Runtime new_type_array_blob",
	  "new_type_array_blob (C1 runtime)"},
	 ARGUMENTS(PROBE_ARRAY, 1, 2)},
	{{"new_object_array Runtime1 stub", "C1 Runtime new_object_array_blob",
	  "new_object_array_blob (C1 runtime)"},
	 ARGUMENTS(PROBE_ARRAY, 1, 2)},
	{{"_new_instance_Java", "C2 Runtime new_instance", "new_instance_blob (C2 runtime)"},
	 ARGUMENTS(PROBE_INSTANCE, 0, 0)},
	{{"_new_array_Java", "C2 Runtime new_array", "new_array_blob (C2 runtime)"},
	 ARGUMENTS(PROBE_ARRAY, 0, 1)},
	{{"_new_array_nozero_Java", "C2 Runtime new_array_nozero",
	  "new_array_nozero_blob (C2 runtime)"},
	 ARGUMENTS(PROBE_ARRAY, 0, 1)},
};

// A set of stubs has a bit for each row of `stubs`.
#define C1_STUBS 0x07
#define C2_STUBS 0x38

void alloc_sites_find_tracers(struct elf_file *elf, struct probe_site_vec *sites)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracers) && sites->count < 2; i++) {
		uint64_t address;
		for (const char *const *name = tracers[i].names; *name; name++) {
			if (elf_find_symbol(elf, *name, &address)) {
				VEC_PUSH(sites, {address, .cookie = tracers[i].cookie});
				break;
			}
		}
	}
}

struct search {
	const struct probed_file *file;
	const struct hotspot *jvm;
	struct probe_site_vec *sites;
	const struct code_cache *cache;
	unsigned missing; // the stubs that are expected, and not found yet
	unsigned due;	  // those of the compilers that have compiled something
};

// A breakpoint that is not at the start of an instruction would crash the JVM.
static bool add_function(struct search *search, uint64_t address, union probe_cookie cookie)
{
	address -= search->file->bias;
	if (!eh_frame_starts_function(search->file->elf, address))
		return false;
	VEC_PUSH(search->sites, {address, .cookie = cookie});
	return true;
}

// A stub has one call into libjvm: relative, or through a register that it loads first.
static bool add_callee(struct search *search, const struct blob *blob, union probe_cookie cookie)
{
	enum {
		CALL = 0xe8,
		MOVE_TO_R10 = 0xba49,
		MOVE_TO_RAX = 0xb848
	};
	uint8_t code[MAX_STUB_BYTES];
	size_t size = MIN(blob->code_end - blob->code_start, sizeof(code));
	if (!memory_read(hotspot_memory(search->jvm), code, size, blob->code_start))
		return false;
	for (size_t at = 0; at < size; at++) {
		struct reader call = reader_over(code + at, size - at), move = call;
		uint64_t opcode = reader_le(&move, 2), target = 0;
		if (reader_u8(&call) == CALL)
			target = blob->code_start + at + 5 + (int32_t)reader_le(&call, 4);
		else if (opcode == MOVE_TO_R10 || opcode == MOVE_TO_RAX)
			target = reader_le(&move, 8);
		if (target && add_function(search, target, cookie))
			return true;
	}
	return false;
}

static bool visit_blob(void *context, const struct blob *blob)
{
	struct search *search = context;
	struct vm_field tier_field = hotspot_layout(search->jvm)->nmethod.tier;
	uint64_t tier = blob->is_nmethod ? blob_field(search->cache, blob, tier_field) : 0;
	search->due |= tier == C2_TIER ? C2_STUBS : tier ? C1_STUBS : 0;
	for (size_t i = 0; i < ARRAY_SIZE(stubs) && !blob->is_nmethod; i++) {
		if (search->missing & 1U << i && text_matches_any(blob->name, stubs[i].names) &&
		    add_callee(search, blob, stubs[i].cookie))
			search->missing &= ~(1U << i);
	}
	return search->missing;
}

static unsigned expected_stubs(const struct hotspot *jvm)
{
	bool tiered = hotspot_flag(jvm, "TieredCompilation");
	uint64_t last_tier = memory_integer(
		hotspot_memory(jvm), vmstructs_flag(hotspot_tables(jvm), "TieredStopAtLevel"), 1);
	if (!hotspot_flag(jvm, "UseCompiler"))
		return 0;
	return (tiered ? C1_STUBS : 0) | (!tiered || last_tier >= C2_TIER ? C2_STUBS : 0);
}

static void warn_of_missing(const struct probed_file *file, unsigned missing)
{
	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++)
		if (missing & 1U << i)
			profile_warn(
				file->notes,
				"%s has no symbols, and its stub \"%s\" was not found, so alloc "
				"misses large objects and some classes; install the JDK's "
				"debug symbols",
				file->path, stubs[i].names[2]);
}

static bool is_young(pid_t pid)
{
	struct process_status facts;
	return !error_discard(process_read(pid, &facts)) &&
	       clock_unix_ns() < process_started_unix_ns(&facts) + STUB_PATIENCE_NS;
}

static struct error *find_without_symbols(const struct probed_file *file,
					  struct probe_site_vec *sites, bool *incomplete)
{
	struct heap *heap = hotspot_runtime_heap(file->runtime);
	if (!heap) {
		*incomplete = runtime_is_starting(file->runtime) || file->forked;
		return *incomplete ? NULL
				   : error_hint(error_create("there are no symbols, and the JVM "
							     "cannot be read"),
						"install the JDK's debug symbols, and leave out "
						"--java perfmap");
	}
	const struct hotspot *jvm = heap_jvm(heap);
	const struct memory *memory = hotspot_memory(jvm);
	struct code_cache cache;
	struct search search = {file, jvm, sites, &cache, expected_stubs(jvm)};

	// allocate_new_tlab is every collector's first virtual function.
	uint64_t collector = hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap);
	union probe_cookie cookie =
		ARGUMENTS(PROBE_TLAB, 0, hotspot_layout(jvm)->tlab_size_argument);
	if (!add_function(&search, memory_word(memory, memory_word(memory, collector)), cookie))
		return error_hint(
			error_create(
				"there are no symbols, and the heap's allocator cannot be found"),
			"install the JDK's debug symbols");
	struct error *err = code_cache_read(jvm, &cache);
	if (!err && search.missing)
		code_cache_each(&cache, visit_blob, &search);
	// A compiler can have made its stubs after the first search passed their place.
	unsigned due = search.due;
	if (search.missing & due)
		code_cache_each(&cache, visit_blob, &search);
	*incomplete = search.missing & ~due && is_young(file->pid);
	warn_of_missing(file, search.missing & (*incomplete ? due : ~0U));
	return err;
}

void alloc_sites_warn_of_fast_refill(const struct hotspot *jvm, struct profile *notes)
{
	if (hotspot_version(jvm) < 10 && hotspot_flag(jvm, "FastTLABRefill") &&
	    hotspot_flag(jvm, "TieredCompilation"))
		profile_warn(notes,
			     "the allocations of C1-compiled code are missing, because under this "
			     "collector of "
			     "JDK 8 that code takes new buffers without calling the JVM; start the "
			     "JVM with -XX:-FastTLABRefill");
}

struct error *alloc_sites_find(const struct probed_file *file, struct probe_site_vec *sites,
			       bool *incomplete)
{
	struct heap *heap = hotspot_runtime_heap(file->runtime);
	if (heap)
		alloc_sites_warn_of_fast_refill(heap_jvm(heap), file->notes);
	alloc_sites_find_tracers(file->elf, sites);
	return sites->count ? NULL : find_without_symbols(file, sites, incomplete);
}
