#include "jvm/thread_slot.h"

// musl's struct pthread points to an array of keys. glibc's is larger: it holds the first 32 keys
// itself, and after them pointers to arrays of the rest.
#define SMALL_PTHREAD_BYTES 256
#define LARGE_PTHREAD_BYTES 2304
#define KEY_ARRAY_BYTES 1024

struct search {
	struct memory memory;
	uint64_t thread, pthread;
};

// The main thread, as a rule. The JVM did not create it, so its pthread holds no start argument
// that could be taken for the key.
static uint64_t oldest_thread(const struct hotspot *jvm)
{
	const struct layout *layout = hotspot_layout(jvm);
	struct vm_field next = vmstructs_field(hotspot_tables(jvm), "JavaThread::_next");
	if (!next.exists) {
		uint64_t list = hotspot_read(jvm, 0, layout->thread.list);
		return memory_word(hotspot_memory(jvm),
				   hotspot_read(jvm, list, layout->thread.list_data));
	}
	uint64_t thread = hotspot_read(jvm, 0, layout->thread.first);
	for (int left = UINT16_MAX; left && hotspot_read(jvm, thread, next); left--)
		thread = hotspot_read(jvm, thread, next);
	return thread;
}

// The offset of the first word that points to the thread, or -1.
static int32_t scan(const struct search *search, uint64_t start, int32_t bytes)
{
	uint64_t word = 0;
	for (int32_t offset = 0;
	     offset < bytes && memory_read(&search->memory, &word, sizeof(word), start + offset);
	     offset += 8)
		if (word == search->thread)
			return offset;
	return -1;
}

static bool scan_tables(const struct search *search, int32_t from, int32_t to,
			struct thread_slot *ret)
{
	for (int32_t table = from; table < to; table += 8) {
		uint64_t keys = memory_word(&search->memory, search->pthread + table);
		if (!keys || keys % 8 || keys == search->pthread)
			continue;
		*ret = (struct thread_slot){table, scan(search, keys, KEY_ARRAY_BYTES)};
		if (ret->slot >= 0)
			return true;
	}
	return false;
}

static bool find_key(const struct search *search, struct thread_slot *ret)
{
	if (scan_tables(search, 8, SMALL_PTHREAD_BYTES, ret))
		return true;
	*ret = (struct thread_slot){0, scan(search, search->pthread, LARGE_PTHREAD_BYTES)};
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

struct thread_slot thread_slot_find(const struct hotspot *jvm)
{
	const struct layout *layout = hotspot_layout(jvm);
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*hotspot_memory(jvm)};
	struct search search = {memory_cached(&cache), oldest_thread(jvm)};
	search.pthread =
		hotspot_read(jvm, hotspot_read(jvm, search.thread, layout->thread.os_thread),
			     layout->thread.pthread);
	struct thread_slot found;
	int32_t pointer = find_thread_pointer(&search);
	if (pointer < 0 || !find_key(&search, &found))
		return (struct thread_slot){0};
	*(found.table ? &found.table : &found.slot) -= pointer;
	return found;
}
