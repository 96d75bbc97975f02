#include "base/clock.h"
#include "base/text.h"
#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/subclasses.h"
#include "runtime/hotspot/thread_names.h"
#include "runtime/hotspot/threads.h"
#include "support/await.h"
#include "support/recorder.h"
#include "support/stepped.h"
#include "support/traced.h"

#include <signal.h>

static struct heap *open_heap(pid_t pid)
{
	struct hotspot *jvm = NULL;
	struct heap *heap = NULL;
	assert_ok(jvm_open(pid, &jvm));
	assert_ok(heap_open(jvm, &heap));
	return heap;
}

static uint64_t find_thread(struct heap *heap, pid_t pid, const char *comm)
{
	pid_t tid = 0;
	AWAIT((tid = atoi(run("grep -l %s /proc/%d/task/*/comm | cut -d/ -f5", comm, pid).out)),
	      "no thread is called %s", comm);
	return java_threads_find(java_threads_create(heap), tid);
}

JDK_TEST(heap, finds_each_thread_by_its_tid_and_reads_its_whole_name)
{
	struct child child = jdk_start(jdk, "-Xint -Xshare:auto Stuck");
	struct heap *heap = open_heap(child.pid);
	struct java_threads *threads = java_threads_create(heap);
	uint64_t object = java_thread_object(heap, find_thread(heap, child.pid, "postman"));
	cr_expect_str_eq(java_thread_object_name(heap, object), "postman of the café ☕");
	cr_expect_eq(java_threads_find(threads, child.pid), 0,
		     "the launcher's thread is no Java thread");
	cr_expect_null(heap_string(heap, object), "a thread is no string");
	child_stop(&child, SIGTERM);
}

Test(heap, arrays_are_sized_by_the_alignment_of_objects)
{
	struct child child = jdk_start(jdk_default(), "-Xint -XX:ObjectAlignmentInBytes=64 Stuck");
	struct heap *heap = open_heap(child.pid);
	uint64_t object = java_thread_object(heap, find_thread(heap, child.pid, "postman"));
	uint64_t name = heap_reference(heap, object, "java/lang/Thread.name");
	uint64_t klass = heap_klass(heap, heap_reference(heap, name, "java/lang/String.value"));
	uint32_t helper = hotspot_read(heap_jvm(heap), klass, heap_fields(heap)->layout_helper);
	cr_expect_eq(heap_object_size(heap_layout(heap), helper, 1), 64);
	cr_expect_eq(heap_object_size(heap_layout(heap), helper, 49), 128);
	child_stop(&child, SIGKILL);
}

Test(heap, a_stamp_shows_whether_a_thread_has_been_renamed)
{
	struct child child = jdk_start(jdk_default(), "-Xint Renamed other go 300");
	struct heap *heap = open_heap(child.pid);
	uint64_t thread = find_thread(heap, child.pid, "order-processor");
	struct thread_name_stamp stamp = {0};
	cr_expect_not(thread_name_is_unchanged(child.pid, &stamp));
	cr_expect_str_eq(thread_name_read(heap, child.pid, thread, "", &stamp),
			 "order-processor-old");
	stamp.expires_ns = UINT64_MAX;
	cr_expect(thread_name_is_unchanged(child.pid, &stamp));
	run_ok("touch go");
	child_await(&child, "renamed");
	cr_expect_not(thread_name_is_unchanged(child.pid, &stamp));
	cr_expect_str_eq(thread_name_read(heap, child.pid, thread, "", &stamp),
			 "order-processor-new");
	child_stop(&child, SIGKILL);
}

// A compaction changes each reference to the object's future address, while another object is still
// at that address. The test does the same to an idle JVM.
Test(heap, nothing_is_misread_in_the_middle_of_a_compaction)
{
	struct child child = stepped_start(jdk_require(17), "-XX:+UseSerialGC Moved full");
	struct heap *heap = open_heap(child.pid);
	const struct memory *memory = hotspot_memory(heap_jvm(heap));
	uint64_t payer = find_thread(heap, child.pid, "payer");
	struct lock_wait wait = lock_wait_read(heap, payer);
	child_write_memory(child.pid, heap_layout(heap)->in_pause, "\1", 1);
	cr_expect(wait.object && lock_wait_read(heap, payer).object == wait.object);

	uint64_t other = java_thread_object(heap, find_thread(heap, child.pid, "visitor"));
	const uint64_t roots[] = {wait.monitor + heap_layout(heap)->monitor_object,
				  payer + heap_layout(heap)->thread_object};
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		child_write_memory(child.pid, memory_word(memory, roots[i]), &other, sizeof(other));
	cr_expect_eq(lock_wait_read(heap, payer).object, 0);
	cr_expect_null(thread_name_read(heap, child.pid, payer, "payer whose nam",
					&(struct thread_name_stamp){0}));
	expect_contains(run("smolder threads %d", child.pid).err, "stayed in a garbage collection");
	child_stop(&child, SIGKILL);
}

// The flag is set by the test, in a JVM that has no need to collect.
Test(heap, no_trace_id_is_trusted_in_the_middle_of_a_collection)
{
	struct child child =
		traced_start(jdk_default(), "",
			     "-XX:+UseSerialGC -XX:+DisableExplicitGC -Xmx1g -Xmn900m Traced 300");
	struct heap *heap = open_heap(child.pid);
	// Smolder learns where the contexts are before the pause begins.
	struct child recorder = child_start("smolder -e cpu -i 1ms -f traced.pprof %d", child.pid);
	child_await(&recorder, "Recording ");
	child_write_memory(child.pid, heap_layout(heap)->in_pause, "\1", 1);
	uint64_t paused_ns = clock_unix_ns();
	await_cpu(child.pid, 0.2);
	recorder_stop(&recorder);
	child_stop(&child, SIGKILL);

	const struct profile *profile = traced_read("traced.pprof");
	cr_expect_gt(traced_check(profile, "staged").missing, 0);
	VEC_FOREACH(sample, &profile->samples)
		cr_assert(!sample->context || sample->time_ns < paused_ns + NS_PER_MS);
}

struct class_counts {
	int strings, apples, berries;
};

static void count_class(void *context, UNUSED uint64_t klass, const char *name)
{
	struct class_counts *counts = context;
	counts->strings += text_equals(name, "java/lang/String");
	counts->apples += text_equals(name, "Unload$Apple");
	counts->berries += text_equals(name, "Unload$Berry");
}

Test(heap, new_classes_are_found_without_a_second_walk_while_others_are_unloaded)
{
	struct child child = jdk_start(jdk_default(), "-XX:+UseSerialGC Unload 300");
	struct heap *heap = open_heap(child.pid);
	struct subclass_cursor cursor = {subclasses_root(heap)};
	struct class_counts counts = {0};
	AWAIT((subclasses_visit_new(heap, &cursor, count_class, &counts),
	       counts.apples >= 3 && counts.berries >= 3),
	      "only %d and %d copies were found", counts.apples, counts.berries);
	cr_expect_eq(counts.strings, 1);
	child_stop(&child, SIGKILL);
}
