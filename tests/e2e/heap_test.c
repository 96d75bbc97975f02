#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/thread_names.h"
#include "runtime/hotspot/threads.h"
#include "support/await.h"
#include "support/stepped.h"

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
	cr_expect_str_eq(thread_name_read(heap, thread, "", &stamp), "order-processor-old");
	stamp.expires_ns = UINT64_MAX;
	cr_expect(thread_name_is_unchanged(child.pid, &stamp));
	run_ok("touch go");
	child_await(&child, "renamed");
	cr_expect_not(thread_name_is_unchanged(child.pid, &stamp));
	cr_expect_str_eq(thread_name_read(heap, thread, "", &stamp), "order-processor-new");
	child_stop(&child, SIGKILL);
}

// A compaction changes each reference to where its object will be, and another object is still
// there. The test does the same to a JVM that is idle.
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
	cr_expect_null(
		thread_name_read(heap, payer, "payer whose nam", &(struct thread_name_stamp){0}));
	expect_contains(run("smolder threads %d", child.pid).err, "stayed in a garbage collection");
	child_stop(&child, SIGKILL);
}
