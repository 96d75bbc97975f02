#include "runtime/resident/resident.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/heap_usage.h"
#include "runtime/hotspot/java.h"
#include "runtime/hotspot/open.h"
#include "runtime/resident/glibc_malloc.h"
#include "runtime/resident/jvm_areas.h"
#include "runtime/resident/stacks.h"
#include "runtime/resident/tally.h"

#include <errno.h>

static const struct effort full_effort = {
	.pages = 16 << 20, .misses = 1 << 17, .probes = 1 << 18, .free_chunks = 1 << 20};
static const struct effort small_effort = {
	.pages = 64 << 10, .misses = 32, .probes = 4096, .free_chunks = 600};

// In a frugal reading, a file with a smaller share of the process does not get a frame.
#define FRUGAL_FILE_SHARE 50

// What is worth keeping between two readings of a JVM.
struct memo {
	struct hotspot *jvm;
	struct heap *heap;
	struct direct_usage direct;
	struct u64_vec collector_tables;
};

static void forget(void *state)
{
	struct memo *memo = state;
	heap_destroy(memo->heap);
	hotspot_destroy(memo->jvm);
	VEC_FREE(&memo->collector_tables);
	free(memo);
}

DEFINE_CLEANUP(forget, struct memo *)

struct reading {
	const struct level_request *request;
	struct profile *profile;
	struct memo *memo;
	struct areas areas;
	struct malloc_arenas arenas;
	unsigned heap_views;
	struct tally tally;
};

static void cleanup_reading_clear(struct reading *reading)
{
	cleanup_tally_clear(&reading->tally);
	cleanup_malloc_arenas_clear(&reading->arenas);
	areas_clear(&reading->areas);
}

// If this fails, the JVM's own memory is of the kind "other".
static void open_jvm(struct reading *reading)
{
	struct memo *memo = reading->memo;
	if (!process_maps_find(&reading->areas.maps, LIBJVM_PATTERN))
		return;
	struct error *err = memo->jvm ? NULL : jvm_open(reading->request->pid, &memo->jvm);
	if (!err && !memo->heap)
		err = heap_open(memo->jvm, &memo->heap);
	CLEANUP(free) char *release = err ? NULL : java_release_name(memo->jvm);
	if (!err)
		profile_merge_property(reading->profile, PROPERTY_JVM, release);
	else if (err->errnum == EAGAIN && reading->request->limits.frugal)
		error_destroy(err);
	else
		profile_warn_of(reading->profile,
				error_wrap(err, "the JVM's heap, code and classes count as \"%s\"",
					   memory_kind_name(MEMORY_OTHER)));
}

// What is certain comes first, because each step takes only what the earlier ones have left.
static void claim_areas(struct reading *reading)
{
	struct areas *areas = &reading->areas;
	const struct process_mapping *stack = process_maps_find(&areas->maps, "[stack]");
	struct error *closed = stack ? memory_check_access(areas->pid, stack->end - 1) : NULL;
	if (closed) {
		stacks_claim(areas);
		profile_warn_of(reading->profile,
				error_wrap(closed, "rss can recognise only files and stacks"));
		return;
	}
	open_jvm(reading);
	const struct heap *heap = reading->memo->heap;
	if (heap)
		reading->heap_views = jvm_claim_exported(heap, areas);
	malloc_arenas_read(areas, &reading->arenas);
	stacks_claim(areas);
	if (reading->arenas.addresses.count)
		malloc_claim_mapped_chunks(areas);
	if (!heap)
		return;
	jvm_claim_metaspace(heap, areas);
	jvm_claim_collector(heap, areas, &reading->memo->collector_tables);
}

static void split_java_heap(struct reading *reading)
{
	struct tally *tally = &reading->tally;
	uint64_t mapped = 0, resident = tally_sum(tally, MEMORY_JAVA_HEAP), used = 0;
	VEC_FOREACH(area, &reading->areas.list)
		mapped += area->kind == MEMORY_JAVA_HEAP ? area->end - area->start : 0;
	if (resident > mapped / reading->heap_views && reading->heap_views > 1)
		tally_move(tally, MEMORY_JAVA_HEAP, MEMORY_HEAP_REPEATED,
			   resident - mapped / reading->heap_views);
	if (!heap_usage_read(reading->memo->jvm, &used)) {
		profile_warn(reading->profile,
			     "the Java heap is not split into used and free, "
			     "because Smolder does not know this JVM's collector");
		return;
	}
	tally_move(tally, MEMORY_JAVA_HEAP, MEMORY_HEAP_USED, used);
	tally_move(tally, MEMORY_JAVA_HEAP, MEMORY_HEAP_FREE, UINT64_MAX);
}

// The JVM gets a direct buffer from malloc, and fills it with zeros, so all of it is resident.
static void split_malloc(struct reading *reading)
{
	struct tally *tally = &reading->tally;
	tally_move(tally, MEMORY_MALLOC, MEMORY_MALLOC_FREE, reading->arenas.free_bytes);
	if (reading->memo->heap) {
		uint64_t direct = direct_usage_read(reading->memo->heap, &reading->memo->direct);
		direct -= tally_move(tally, MEMORY_MALLOC, MEMORY_DIRECT, direct);
		tally_move(tally, MEMORY_OTHER, MEMORY_DIRECT, direct);
	}
	tally_move(tally, MEMORY_MALLOC, MEMORY_MALLOC_USED, UINT64_MAX);
}

static void warn_of_limits(const struct reading *reading)
{
	static const char *const allocators[] = {"*/libjemalloc*", "*/libtcmalloc*",
						 "*/libmimalloc*", "*/ld-musl-*"};
	struct profile *profile = reading->profile;
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		const struct process_mapping *library =
			process_maps_find(&reading->areas.maps, allocators[i]);
		if (library)
			profile_warn(
				profile,
				"what the malloc of %s holds counts as \"%s\", because Smolder "
				"reads only glibc's",
				text_basename(library->path), memory_kind_name(MEMORY_OTHER));
	}
	// The agent always works within these limits, and its manual says so.
	if (reading->request->limits.frugal)
		return;
	const struct tally *tally = &reading->tally;
	if (reading->arenas.free_is_partial)
		profile_warn(profile, "some of malloc's free memory counts as in use, because its "
				      "lists were too long or kept changing");
	if (tally->is_estimate)
		profile_warn(profile,
			     "the total of rss is exact, but its largest kinds are "
			     "estimates, because there are too many pages to check them all");
	if (tally->size.swapped)
		profile_warn(profile, "process %d has another %s in swap, which rss leaves out",
			     reading->request->pid, size_format(tally->size.swapped).text);
	if (tally->size.huge_pages)
		profile_warn(profile,
			     "process %d has another %s in hugetlbfs pages, which rss leaves out",
			     reading->request->pid, size_format(tally->size.huge_pages).text);
}

static int compare_rows(const void *a, const void *b)
{
	const struct tally_row *left = a, *right = b;
	return COMPARE(left->kind, right->kind) ?: strcmp(left->detail ?: "", right->detail ?: "");
}

static void merge_rows(struct tally *tally)
{
	VEC_SORT(&tally->rows, compare_rows);
	size_t count = 0;
	VEC_FOREACH(row, &tally->rows) {
		if (count && compare_rows(row, &tally->rows.items[count - 1]) == 0)
			tally->rows.items[count - 1].bytes += row->bytes;
		else if (row->bytes)
			tally->rows.items[count++] = *row;
	}
	tally->rows.count = count;
}

static void add_samples(struct reading *reading)
{
	struct tally *tally = &reading->tally;
	merge_rows(tally);
	VEC_FOREACH(row, &tally->rows)
		if (reading->request->limits.frugal &&
		    row->bytes < resident_size_total(&tally->size) / FRUGAL_FILE_SHARE)
			row->detail = NULL;
	merge_rows(tally);
	VEC_FOREACH(row, &tally->rows)
		level_add(reading->profile, reading->request, EVENT_RSS,
			  memory_kind_stack(reading->profile, row->kind, row->detail), 1,
			  row->bytes);
}

static struct error *explain_no_memory(pid_t pid)
{
	struct process_status process;
	if (!error_discard(process_read(pid, &process)) && process.kernel_thread)
		return error_create("process %d is a kernel thread, which has no memory of its own",
				    pid);
	struct error *err = error_create("process %d has exited", pid);
	err->errnum = ESRCH;
	return err;
}

static struct error *read_resident(const struct level_request *request, struct profile *profile)
{
	CLEANUP(forget)
	struct memo *own_memo = request->memo ? NULL : xcalloc(1, sizeof(*own_memo));
	if (request->memo && !*request->memo)
		*request->memo = xcalloc(1, sizeof(struct memo));
	CLEANUP(reading_clear)
	struct reading reading = {request, profile, own_memo ?: *request->memo};
	struct error *err = areas_read(
		request->pid, request->limits.frugal ? small_effort : full_effort, &reading.areas);
	if (err && resident_size_read(request->pid, &reading.tally.size))
		return err;
	if (error_discard(err))
		return explain_no_memory(request->pid);
	claim_areas(&reading);
	if (!tally_count(&reading.areas, &reading.tally))
		return explain_no_memory(request->pid);
	if (reading.memo->heap && reading.heap_views)
		split_java_heap(&reading);
	split_malloc(&reading);
	warn_of_limits(&reading);
	add_samples(&reading);
	return NULL;
}

const struct level_reader resident_reader = {LEVEL_BIT(EVENT_RSS), read_resident, forget};
