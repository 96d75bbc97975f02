#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/thread_names.h"
#include "runtime/hotspot/threads.h"
#include "support/await.h"
#include "support/jdk.h"

#include <signal.h>
#include <sys/wait.h>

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

// Returns how many of the threads that wait for a monitor were read within one pause.
static int check_waits_in_pause(struct heap *heap, const struct u64_vec *threads)
{
	int count = 0;
	VEC_FOREACH(thread, threads) {
		struct heap_epoch before = heap_epoch(heap);
		struct lock_wait wait = lock_wait_read(heap, *thread);
		CLEANUP(free)
		char *name = hotspot_class_name(heap_jvm(heap), heap_klass(heap, wait.object));
		// The object can move between the two reads.
		bool is_stable = lock_wait_read(heap, *thread).object == wait.object;
		struct heap_epoch after = heap_epoch(heap);
		if (!wait.monitor || !is_stable || !before.in_pause || !after.in_pause ||
		    before.number != after.number)
			continue;
		cr_assert_str_eq(name ?: "Moved$Till", "Moved$Till");
		count++;
	}
	return count;
}

Test(heap, a_monitor_never_has_another_class_during_a_compaction)
{
	struct child child = jdk_start(jdk_default(), "-Xmx256m -XX:+UseSerialGC Moved always");
	struct heap *heap = open_heap(child.pid);
	struct java_threads *threads = java_threads_create(heap);
	uint64_t last = heap_epoch(heap).number + 40;
	for (int reads = 0; reads < 100 || heap_epoch(heap).number < last;) {
		cr_assert(child_is_alive(&child));
		CLEANUP(vec_free) struct u64_vec all = {0}, waiting = {0};
		java_threads_list(threads, &all);
		for (size_t i = all.count - MIN(all.count, 2); i < all.count; i++)
			VEC_PUSH(&waiting, all.items[i]);
		reads += check_waits_in_pause(heap, &waiting);
	}
	child_stop(&child, SIGKILL);
}

// Leaves the JVM stopped if that is in the middle of a collection.
static bool stop_in_pause(pid_t pid, const struct heap *heap)
{
	kill(pid, SIGSTOP);
	waitpid(pid, NULL, WUNTRACED);
	return heap_epoch(heap).in_pause || kill(pid, SIGCONT) != 0;
}

Test(heap, a_thread_dump_says_when_a_collection_did_not_end)
{
	struct child child = jdk_start(jdk_default(), "-Xmx256m -XX:+UseSerialGC Moved always");
	struct heap *heap = open_heap(child.pid);
	AWAIT(stop_in_pause(child.pid, heap), "the JVM was never in a collection");
	expect_contains(run("smolder threads %d", child.pid).err, "stayed in a garbage collection");
	child_stop(&child, SIGKILL);
}
