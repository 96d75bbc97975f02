#include "runtime/pthread_key.h"

// musl's struct pthread points to an array of keys. glibc's is larger: it holds the first 32 keys
// itself, and after them pointers to arrays of the rest.
#define SMALL_PTHREAD_BYTES 200
#define LARGE_PTHREAD_BYTES 2304
#define KEY_ARRAY_BYTES 1024

struct search {
	struct memory memory;
	const struct keyed_thread *threads;
	uint64_t pthread; // of the first
};

// Returns the first offset at which both threads have their value, or -1. One thread alone can
// mislead: a stack or a block of thread-local variables holds the same pointer, elsewhere in each
// thread.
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

// Returns how far the thread pointer is above the struct pthread, or -1.
static int32_t find_thread_pointer(UNUSED const struct search *search)
{
#ifdef __aarch64__
	// The thread pointer points just past the struct. glibc has a pointer there to the table of
	// thread-local blocks, and the first of those comes right after.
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

struct thread_slot pthread_key_search(const struct memory *memory,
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
