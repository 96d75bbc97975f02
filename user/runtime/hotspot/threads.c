#include "runtime/hotspot/threads.h"

#include "base/alloc.h"

#define MAX_THREADS (1 << 20)

struct java_threads {
	struct heap *heap;
	struct map by_tid;
};

// Goes from the newest thread to the oldest.
struct cursor {
	const struct java_threads *threads;
	uint64_t next; // the thread itself in a linked list; else the array
	uint64_t left;
};

struct java_threads *java_threads_create(struct heap *heap)
{
	struct java_threads *threads = xcalloc(1, sizeof(*threads));
	threads->heap = heap;
	return threads;
}

void java_threads_destroy(struct java_threads *threads)
{
	if (!threads)
		return;
	map_clear(&threads->by_tid);
	free(threads);
}

static struct cursor cursor_start(const struct java_threads *threads)
{
	const struct hotspot *jvm = heap_jvm(threads->heap);
	const struct layout *layout = hotspot_layout(jvm);
	if (layout->thread.next.exists)
		return (struct cursor){threads, hotspot_read(jvm, 0, layout->thread.first),
				       MAX_THREADS};
	uint64_t list = hotspot_read(jvm, 0, layout->thread.list);
	uint64_t length = hotspot_read(jvm, list, layout->thread.list_length);
	return (struct cursor){threads, hotspot_read(jvm, list, layout->thread.list_data),
			       length <= MAX_THREADS ? length : 0};
}

// Returns 0 at the end.
static uint64_t cursor_next(struct cursor *cursor)
{
	const struct hotspot *jvm = heap_jvm(cursor->threads->heap);
	if (!cursor->left || !cursor->next)
		return 0;
	cursor->left--;
	struct vm_field next = hotspot_layout(jvm)->thread.next;
	if (!next.exists)
		return memory_word(hotspot_memory(jvm), cursor->next + 8 * cursor->left);
	uint64_t thread = cursor->next;
	cursor->next = hotspot_read(jvm, thread, next);
	return thread;
}

void java_threads_list(const struct java_threads *threads, struct u64_vec *addresses)
{
	CLEANUP(vec_free) struct u64_vec newest_first = {0};
	struct cursor cursor = cursor_start(threads);
	for (uint64_t thread; (thread = cursor_next(&cursor));)
		VEC_PUSH(&newest_first, thread);
	while (newest_first.count)
		VEC_PUSH(addresses, newest_first.items[--newest_first.count]);
}

static void learn_new_threads(struct java_threads *threads)
{
	const struct hotspot *jvm = heap_jvm(threads->heap);
	// Threads that have ended are dropped only here.
	if (threads->by_tid.count >
	    2 * hotspot_read(jvm, 0, hotspot_layout(jvm)->thread_count) + 64)
		map_clear(&threads->by_tid);
	// The list can change as it is read, so one known thread does not end the search.
	struct cursor cursor = cursor_start(threads);
	int known_in_a_row = 0;
	for (uint64_t thread; known_in_a_row < 4 && (thread = cursor_next(&cursor));) {
		union map_value *entry =
			map_insert(&threads->by_tid, java_thread_tid(threads->heap, thread));
		known_in_a_row = entry->number == thread ? known_in_a_row + 1 : 0;
		entry->number = thread;
	}
}

static uint64_t find_known(const struct java_threads *threads, pid_t inner_tid)
{
	const union map_value *known = map_find(&threads->by_tid, inner_tid);
	return known && java_thread_tid(threads->heap, known->number) == inner_tid ? known->number
										   : 0;
}

uint64_t java_threads_find(struct java_threads *threads, pid_t inner_tid)
{
	if (!find_known(threads, inner_tid))
		learn_new_threads(threads);
	return find_known(threads, inner_tid);
}

pid_t java_thread_tid(const struct heap *heap, uint64_t thread)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct layout *layout = hotspot_layout(jvm);
	return (pid_t)hotspot_read(jvm, hotspot_read(jvm, thread, layout->thread.os_thread),
				   layout->thread.tid);
}

uint64_t java_thread_object(const struct heap *heap, uint64_t thread)
{
	return thread ? heap_root(heap, thread + heap_layout(heap)->thread_object) : 0;
}

char *java_thread_object_name(struct heap *heap, uint64_t object)
{
	return heap_string(heap, heap_reference(heap, object, "java/lang/Thread.name"));
}
