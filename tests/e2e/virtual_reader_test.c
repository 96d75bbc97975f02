// Tests the reader of virtual threads, on a live JVM and on a garbled view of its memory.
#include "base/clock.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/virtual_reader.h"
#include "support/jdk.h"

#include <signal.h>

#define THREADS 200 // the example starts one more, and the JDK may have pollers
#define DEPTH 2048

static struct child start_parked(void)
{
	return jdk_start(jdk_require(25), format("Parked %d", THREADS));
}

static void expect_to_find_alone(struct virtual_reader *reader, uint64_t id)
{
	struct virtual_thread_key key = virtual_reader_key_of(id);
	CLEANUP(virtual_scan_clear) struct virtual_scan scan = {0};
	virtual_reader_find(reader, &(struct virtual_thread_keys){&key, 1}, &scan);
	cr_assert_eq(scan.threads.count, 1);
	cr_expect_eq(scan.threads.items->key.id, id);
}

Test(virtual_reader, each_thread_is_in_one_range_and_is_found_by_its_id)
{
	struct child jvm = start_parked();
	CLEANUP(virtual_reader_close) struct virtual_reader *reader = NULL;
	assert_ok(virtual_reader_open(jvm.pid, DEPTH, &reader));
	virtual_reader_insist(reader, 60 * NS_PER_S);
	CLEANUP(virtual_scan_clear) struct virtual_scan all = {0}, in_ranges = {0};
	virtual_reader_scan(reader, (struct hash_range){0}, 2 * THREADS, &all);
	for (uint32_t bits = 0; bits < 8; bits++)
		virtual_reader_scan(reader, (struct hash_range){bits, 7}, THREADS, &in_ranges);
	cr_expect_gt(all.threads.count, THREADS);
	cr_expect_eq(in_ranges.threads.count, all.threads.count);
	CLEANUP(map_clear) struct map seen = {0};
	VEC_FOREACH(thread, &in_ranges.threads) {
		cr_expect_eq(map_insert(&seen, thread->key.id)->number++, 0);
		expect_to_find_alone(reader, thread->key.id);
	}
	child_stop(&jvm, SIGKILL);
}

struct garbler {
	struct memory source;
	uint64_t seed;
	size_t words; // that each read gets wrong
};

static bool read_garbled(void *context, void *to, size_t size, uint64_t address)
{
	struct garbler *garbler = context;
	if (!memory_read(&garbler->source, to, size, address))
		return false;
	uint32_t *words = to;
	for (size_t i = 0; i < garbler->words; i++)
		words[random_below(&garbler->seed, size / 4)] ^=
			1U << random_below(&garbler->seed, 32);
	return true;
}

struct blanker {
	struct memory source;
	size_t reads, blank; // the reads of the heap so far, and the one that gives zeros
	size_t stripe;	     // if it is set, that read keeps every second run of this many bytes
	bool lasts;	     // the page stays blank until the reader starts from the root again
	uint64_t root, page; // the address of a scan's first read, and of the blank one
};

static bool is_blank(struct blanker *blanker, uint64_t address)
{
	bool is_in_zgc_heap = address >> 40 && !(address >> 46);
	if (!is_in_zgc_heap)
		return false;
	if (!blanker->reads++)
		blanker->root = address;
	if (address == blanker->root || !blanker->lasts)
		blanker->page = 0;
	if (blanker->reads == blanker->blank)
		blanker->page = address;
	return address == blanker->page;
}

static bool read_blanked(void *context, void *to, size_t size, uint64_t address)
{
	struct blanker *blanker = context;
	bool blank = is_blank(blanker, address);
	if (!memory_read(&blanker->source, to, size, address))
		return false;
	for (size_t i = 0; blank && i < size; i++)
		if (!blanker->stripe || i / blanker->stripe % 2)
			((char *)to)[i] = 0;
	return true;
}

static size_t count_unnamed(const struct virtual_scan *scan)
{
	size_t count = 0;
	VEC_FOREACH(thread, &scan->threads)
		count += !strcmp(intern_data(&scan->names, thread->name), UNNAMED_VIRTUAL_THREAD);
	return count;
}

// The first scan is undisturbed, and counts the reads. Each later scan has another blank read.
static void expect_no_read_to_matter(struct virtual_reader *reader, struct blanker *blanker,
				     size_t threads)
{
	blanker->blank = 0;
	for (size_t reads = 0; blanker->blank <= reads; blanker->blank++) {
		blanker->reads = 0;
		CLEANUP(virtual_scan_clear) struct virtual_scan scan = {0};
		virtual_reader_scan(reader, (struct hash_range){0}, THREADS, &scan);
		const char *how = format("without read %zu, stripe %zu, lasts %d", blanker->blank,
					 blanker->stripe, blanker->lasts);
		cr_expect_eq(scan.threads.count, threads, "%zu threads %s", scan.threads.count,
			     how);
		// A stripe can blank the letters of a name alone, which nothing reveals. And a name
		// that has really moved is found in its new place without a new listing.
		if (!blanker->stripe && !blanker->lasts)
			cr_expect_eq(count_unnamed(&scan), threads / 10 * 3, "%zu unnamed %s",
				     count_unnamed(&scan), how);
		reads = reads ?: blanker->reads;
	}
	cr_expect_gt(blanker->blank, 10);
}

// ZGC fills and reuses pages with no new epoch, so the reader can see a page without its objects.
Test(virtual_reader, one_empty_page_hides_no_thread_from_a_dump)
{
	struct child jvm =
		jdk_start(jdk_require(21),
			  format("-XX:+UseZGC -XX:-ZProactive -Xmx1g Parked %d", THREADS / 4));
	uint64_t libjvm;
	assert_ok(jvm_find_library(jvm.pid, &libjvm));
	struct blanker blanker = {memory_of_process(jvm.pid)};
	CLEANUP(virtual_reader_close) struct virtual_reader *reader = NULL;
	assert_ok(virtual_reader_open_memory((struct memory){read_blanked, &blanker}, libjvm, 1,
					     &reader));
	virtual_reader_insist(reader, 60 * NS_PER_S);
	expect_no_read_to_matter(reader, &blanker, THREADS / 4 + 1);
	// The place that a thread has left stays blank, and only a new listing finds its new place.
	blanker.lasts = true;
	expect_no_read_to_matter(reader, &blanker, THREADS / 4 + 1);
	blanker.lasts = false;
	// An object can lie across two pages, and then loses only some fields. Stripes cut many so.
	blanker.stripe = 128;
	expect_no_read_to_matter(reader, &blanker, THREADS / 4 + 1);
	child_stop(&jvm, SIGKILL);
}

// A collector can leave any bytes where a thread was.
Test(virtual_reader, garbled_memory_gives_bounded_results)
{
	struct child jvm = start_parked();
	uint64_t libjvm;
	assert_ok(jvm_find_library(jvm.pid, &libjvm));
	struct garbler garbler = {memory_of_process(jvm.pid), .seed = 1};
	size_t whole = 0, broken = 0;
	for (size_t words = 1; words <= 24; words++) {
		garbler.words = 0;
		CLEANUP(virtual_reader_close) struct virtual_reader *reader = NULL;
		assert_ok(virtual_reader_open_memory((struct memory){read_garbled, &garbler},
						     libjvm, DEPTH, &reader));
		CLEANUP(virtual_scan_clear) struct virtual_scan first = {0}, scan = {0};
		virtual_reader_scan(reader, (struct hash_range){0, 63}, THREADS, &first);
		garbler.words = words;
		virtual_reader_scan(reader, (struct hash_range){0}, 2 * THREADS, &scan);
		VEC_FOREACH(thread, &scan.threads) {
			if (thread->state == STATE_RUNNING)
				continue;
			cr_assert_leq(intern_size(&scan.frames, thread->frames),
				      DEPTH * sizeof(struct raw_frame));
			*(thread->status == WALK_COMPLETE ? &whole : &broken) += 1;
		}
	}
	cr_expect(whole && broken, "%zu whole stacks, and %zu broken ones", whole, broken);
	child_stop(&jvm, SIGKILL);
}
