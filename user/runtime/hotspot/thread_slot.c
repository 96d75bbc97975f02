#include "runtime/hotspot/thread_slot.h"

// musl's struct pthread points to an array of keys. glibc's is larger: it holds the first 32 keys
// itself, and after them pointers to arrays of the rest.
#define SMALL_PTHREAD_BYTES 200
#define LARGE_PTHREAD_BYTES 2304
#define KEY_ARRAY_BYTES 1024
#define MAX_THREAD_BYTES 8192

struct search {
	struct memory memory;
	const struct keyed_thread *threads;
	uint64_t pthread; // of the first
};

// The first offset at which both threads have their value, or -1. One thread alone can mislead: a
// stack or a block of thread-local variables holds the same pointer, elsewhere in each thread.
static int32_t scan(const struct search *search, int32_t table, int32_t bytes)
{
	uint64_t starts[2];
	for (int i = 0; i < 2; i++) {
		uint64_t pthread = search->threads[i].pthread;
		starts[i] = table ? memory_word(&search->memory, pthread + table) : pthread;
		if (!starts[i] || starts[i] % 8 || (table && starts[i] == pthread))
			return -1;
	}
	uint64_t word = 0;
	for (int32_t at = 0; at < bytes && memory_read(&search->memory, &word, 8, starts[0] + at);
	     at += 8)
		if (word == search->threads[0].value &&
		    memory_word(&search->memory, starts[1] + at) == search->threads[1].value)
			return at;
	return -1;
}

// Of several pointers that lead there, the closest counts.
static bool scan_tables(const struct search *search, int32_t from, int32_t to,
			struct thread_slot *ret)
{
	*ret = (struct thread_slot){0, KEY_ARRAY_BYTES};
	for (int32_t table = from; table < to; table += 8) {
		int32_t slot = scan(search, table, ret->slot);
		if (slot >= 0)
			*ret = (struct thread_slot){table, slot};
	}
	return ret->table;
}

static bool find_key(const struct search *search, struct thread_slot *ret)
{
	if (scan_tables(search, 8, SMALL_PTHREAD_BYTES, ret))
		return true;
	*ret = (struct thread_slot){0, scan(search, 0, LARGE_PTHREAD_BYTES)};
	return ret->slot >= 0 || scan_tables(search, SMALL_PTHREAD_BYTES, LARGE_PTHREAD_BYTES, ret);
}

// How far the thread pointer is above the struct pthread, or -1.
static int32_t find_thread_pointer(UNUSED const struct search *search)
{
#ifdef __aarch64__
	// It follows the struct. glibc has a pointer there to the table of thread-local blocks, and
	// the first of those comes right after.
	for (int32_t offset = 16; offset <= 2 * LARGE_PTHREAD_BYTES; offset += 16) {
		uint64_t place = search->pthread + offset;
		uint64_t table = memory_word(&search->memory, place);
		uint64_t distance = table ? memory_word(&search->memory, table + 16) - place : 0;
		if (distance >= 16 && distance <= 128 && table - search->pthread > (uint64_t)offset)
			return offset;
	}
	return -1;
#else
	return 0;
#endif
}

struct thread_slot thread_slot_search(const struct memory *memory,
				      const struct keyed_thread threads[2])
{
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*memory};
	struct search search = {memory_cached(&cache), threads, threads[0].pthread};
	struct thread_slot found;
	int32_t pointer = find_thread_pointer(&search);
	if (!threads[0].value || pointer < 0 || !find_key(&search, &found))
		return (struct thread_slot){0};
	*(found.table ? &found.table : &found.slot) -= pointer;
	return found;
}

// As a rule the main thread, which the JVM did not create, and one that it did.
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
	// A JVM that is starting has only one.
	if (!threads[1].pthread)
		threads[1] = threads[0];
	return thread_slot_search(hotspot_memory(jvm), threads);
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
