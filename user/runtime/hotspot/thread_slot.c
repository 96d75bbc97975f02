#include "runtime/hotspot/thread_slot.h"

#define MAX_THREAD_BYTES 8192

// As a rule, these are the main thread, which the JVM did not create, and a thread that the JVM did
// create.
static void find_oldest_threads(const struct hotspot *jvm, uint64_t threads[2])
{
	const struct layout *layout = hotspot_layout(jvm);
	struct vm_field next = layout->thread.next;
	if (!next.exists) {
		uint64_t list = hotspot_read(jvm, 0, layout->thread.list);
		memory_read(hotspot_memory(jvm), threads, 2 * sizeof(*threads),
			    hotspot_read(jvm, list, layout->thread.list_data));
		return;
	}
	uint64_t thread = hotspot_read(jvm, 0, layout->thread.first);
	for (int left = UINT16_MAX; left && thread; left--) {
		threads[1] = threads[0];
		threads[0] = thread;
		thread = hotspot_read(jvm, thread, next);
	}
}

struct thread_slot thread_slot_find(const struct hotspot *jvm)
{
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t addresses[2] = {0};
	find_oldest_threads(jvm, addresses);
	struct keyed_thread threads[2];
	for (int i = 0; i < 2; i++) {
		uint64_t os_thread = hotspot_read(jvm, addresses[i], layout->thread.os_thread);
		threads[i] = (struct keyed_thread){
			hotspot_read(jvm, os_thread, layout->thread.pthread), addresses[i]};
	}
	// A JVM that is starting has only one thread.
	if (!threads[1].pthread)
		threads[1] = threads[0];
	return pthread_key_search(hotspot_memory(jvm), threads);
}

// The values of _terminated start at 0xdeaa or 0xdeab, and a live thread has the first. JDK 8 does
// not export the field, but nothing else in a JavaThread looks like it.
struct thread_marker thread_marker_find(const struct hotspot *jvm)
{
	const struct layout *layout = hotspot_layout(jvm);
	struct vm_field field = layout->thread.terminated;
	uint64_t from = field.exists ? field.offset : layout->thread.base_size;
	uint64_t to = field.exists ? from + 4 : MIN(layout->thread.size, MAX_THREAD_BYTES);
	uint64_t threads[2] = {0};
	find_oldest_threads(jvm, threads);
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*hotspot_memory(jvm)};
	struct memory memory = memory_cached(&cache);
	// The main thread can be exiting, and Reference Handler never is.
	for (uint64_t at = from; at < to; at += 4) {
		uint32_t value = memory_integer(&memory, (threads[1] ?: threads[0]) + at, 4);
		if (value == 0xdeaa || value == 0xdeab)
			return (struct thread_marker){at, value};
	}
	return (struct thread_marker){0};
}
