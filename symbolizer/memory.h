// Reads another process's memory, or a fixture or a fuzzer's input in its place. Every reader of a
// runtime goes through it, and must expect bytes that are hostile or change between two reads. Any
// thread may read a process, but a cache belongs to one thread.
#pragma once

#include "base/error.h"
#include "base/map.h"

#include <stdint.h>
#include <sys/types.h>

struct memory {
	// Returns false unless it has read all of the bytes.
	bool (*read)(void *context, void *to, size_t size, uint64_t address);
	void *context;
	bool is_local; // reads are cheap, so nothing is read ahead or cached
};

// The result reads through process_vm_readv, which neither stops nor wakes the process.
struct memory memory_of_process(pid_t pid);
// Says why a process cannot be read at an address that it has mapped; NULL if it can.
MUST_CHECK struct error *memory_check_access(pid_t pid, uint64_t address);

static inline bool memory_read(const struct memory *memory, void *to, size_t size, uint64_t address)
{
	return memory->read(memory->context, to, size, address);
}

// Reads an unsigned integer of at most 8 bytes, and returns 0 if it cannot be read.
uint64_t memory_integer(const struct memory *memory, uint64_t address, size_t size);

static inline uint64_t memory_word(const struct memory *memory, uint64_t address)
{
	return memory_integer(memory, address, 8);
}

// Reads a C string. If it is unreadable or does not fit, this gives "" and returns false.
bool memory_string(const struct memory *memory, uint64_t address, char *to, size_t capacity);

// Turns many small reads into one for each page. It never reads a page again, so keep it for one
// task only. Initialise `source` and leave the rest zero.
struct memory_cache {
	struct memory source;
	size_t page_bytes; // a power of two up to 4096, or 0 for 4096
	struct map pages;
};

struct memory memory_cached(struct memory_cache *cache);
void memory_cache_clear(struct memory_cache *cache);
#define cleanup_memory_cache_clear memory_cache_clear
