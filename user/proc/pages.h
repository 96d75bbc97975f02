// Tells which pages of a process are resident, from /proc/PID/pagemap. The reader of `rss` calls
// it, on any thread. It does not use smaps, for which the kernel holds the process's mmap_lock
// across a whole mapping, so that a large heap would stall each mmap; pagemap holds it for 2 MiB at
// a time.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

// The kernel's own totals, in bytes. The resident size is the sum of the first two.
struct resident_size {
	uint64_t anonymous;
	uint64_t file; // with shared memory
	uint64_t swapped, huge_pages;
};

// Returns false if the process has no memory, because it has exited or is a kernel thread.
bool resident_size_read(pid_t pid, struct resident_size *ret);

static inline uint64_t resident_size_total(const struct resident_size *size)
{
	return size->anonymous + size->file;
}

struct pages {
	int fd;
	uint64_t size; // of a page
};

MUST_CHECK struct error *pages_open(pid_t pid, struct pages *ret);

static inline void cleanup_pages_close(struct pages *pages)
{
	cleanup_close(&pages->fd);
}

// The counts are in bytes.
struct page_counts {
	uint64_t exclusive; // anonymous, and mapped by this process alone
	// Anonymous, and shared since a fork; or the kernel's page of zeros, which is not resident.
	uint64_t shared;
	uint64_t file;
	bool is_estimate;
};

// Counts the whole pages between two addresses. If there are more than `max_pages`, it estimates
// from that many, which are spread evenly.
struct page_counts pages_count(const struct pages *pages, uint64_t start, uint64_t end,
			       uint64_t max_pages);

// Returns the first page from `start` on that is exclusive, or else `end`. Reading such a page of
// the process has no effect on it, whereas reading another could fetch it from swap. Each page that
// is looked at is taken from `*budget`.
uint64_t pages_next_exclusive(const struct pages *pages, uint64_t start, uint64_t end,
			      uint64_t *budget);
