#include "runtime/hotspot/open.h"
#include "runtime/hotspot/threads.h"
#include "support/jdk.h"

#include <signal.h>

JDK_TEST(heap, finds_each_thread_by_its_tid_and_reads_its_whole_name)
{
	struct child child = jdk_start(jdk, "-Xint -Xshare:auto Stuck");
	struct hotspot *jvm = NULL;
	struct heap *heap = NULL;
	assert_ok(jvm_open(child.pid, &jvm));
	assert_ok(heap_open(jvm, &heap));
	struct java_threads *threads = java_threads_create(heap);

	pid_t tid = atoi(run_ok("grep -l postman /proc/%d/task/*/comm | cut -d/ -f5", child.pid));
	uint64_t object = java_thread_object(heap, java_threads_find(threads, tid));
	cr_expect_str_eq(java_thread_object_name(heap, object), "postman of the café ☕");
	cr_expect_eq(java_threads_find(threads, child.pid), 0,
		     "the launcher's thread is no Java thread");
	cr_expect_null(heap_string(heap, object), "a thread is no string");
	child_stop(&child, SIGTERM);
}
