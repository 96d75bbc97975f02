#include "symbolizer/memory.h"

#include "base/alloc.h"
#include "base/procfs.h"

#include <errno.h>
#include <string.h>

#define PAGE_BYTES 4096
#define MAX_CACHED_PAGES 1024

static bool read_process(void *context, void *to, size_t size, uint64_t address)
{
	return procfs_read_memory((pid_t)(intptr_t)context, to, size, address);
}

struct memory memory_of_process(pid_t pid)
{
	return (struct memory){read_process, (void *)(intptr_t)pid};
}

struct error *memory_check_access(pid_t pid, uint64_t address)
{
	struct memory memory = memory_of_process(pid);
	char byte;
	if (memory_read(&memory, &byte, 1, address) || errno == EFAULT)
		return NULL;
	struct error *err = error_errno(errno, "cannot read the memory of process %d", pid);
	if (err->errnum != EPERM)
		return err;
	return error_hint(err, "run with sudo; in a container, add the capability SYS_PTRACE");
}

uint64_t memory_integer(const struct memory *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;
	return size && size <= sizeof(value) && memory_read(memory, &value, size, address) ? value
											   : 0;
}

static size_t left_in_page(uint64_t address)
{
	return PAGE_BYTES - address % PAGE_BYTES;
}

bool memory_string(const struct memory *memory, uint64_t address, char *to, size_t capacity)
{
	// The page after the string's end may not be mapped.
	for (size_t done = 0, size; done < capacity; done += size) {
		size = MIN(capacity - done, memory->is_local ? 1 : left_in_page(address + done));
		if (!memory_read(memory, to + done, size, address + done))
			break;
		if (memchr(to + done, 0, size))
			return true;
	}
	to[0] = '\0';
	return false;
}

static const uint8_t *cached_page(struct memory_cache *cache, uint64_t number, size_t bytes)
{
	const uint8_t *known = map_get(&cache->pages, number);
	if (known)
		return known;
	CLEANUP(free) uint8_t *page = xmalloc(bytes);
	if (!memory_read(&cache->source, page, bytes, number * bytes))
		return NULL;
	if (cache->pages.count == MAX_CACHED_PAGES)
		memory_cache_clear(cache);
	return map_insert(&cache->pages, number)->pointer = TAKE(page);
}

static bool read_cached(void *context, void *to, size_t size, uint64_t address)
{
	struct memory_cache *cache = context;
	size_t bytes = cache->page_bytes ?: PAGE_BYTES;
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t at = address + done;
		const uint8_t *page = cached_page(cache, at / bytes, bytes);
		if (!page)
			return false;
		part = MIN(size - done, bytes - at % bytes);
		memcpy((uint8_t *)to + done, page + at % bytes, part);
	}
	return true;
}

struct memory memory_cached(struct memory_cache *cache)
{
	return cache->source.is_local ? cache->source : (struct memory){read_cached, cache};
}

void memory_cache_clear(struct memory_cache *cache)
{
	MAP_FOREACH(entry, &cache->pages)
		free(entry->value.pointer);
	map_clear(&cache->pages);
}
