#include "proc/pages.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define PM_PRESENT (1ULL << 63)
#define PM_FILE (1ULL << 61)
#define PM_MMAP_EXCLUSIVE (1ULL << 56)

#define PAGES_PER_READ 2048
#define PAGES_PER_SAMPLE 128

static uint64_t status_bytes(const char *status, const char *key)
{
	const char *at = strstr(status, key);
	return at ? strtoull(at + strlen(key), NULL, 10) << 10 : 0;
}

bool resident_size_read(pid_t pid, struct resident_size *ret)
{
	CLEANUP(free) char *text = file_try_read("/proc/%d/status", procfs_living_id(pid));
	const char *status = text ?: "";
	*ret = (struct resident_size){
		.anonymous = status_bytes(status, "\nRssAnon:"),
		.file = status_bytes(status, "\nRssFile:") + status_bytes(status, "\nRssShmem:"),
		.swapped = status_bytes(status, "\nVmSwap:"),
		.huge_pages = status_bytes(status, "\nHugetlbPages:"),
	};
	return strstr(status, "\nRssAnon:");
}

struct error *pages_open(pid_t pid, struct pages *ret)
{
	CLEANUP(free) char *path = xasprintf("/proc/%d/pagemap", procfs_living_id(pid));
	*ret = (struct pages){.size = (uint64_t)sysconf(_SC_PAGESIZE)};
	ret->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (ret->fd >= 0)
		return NULL;
	struct error *err = error_errno(errno, "cannot open %s", path);
	if (err->errnum == EACCES || err->errnum == EPERM)
		return error_hint(err, "run as the owner of process %d, or with sudo", pid);
	return err;
}

// Returns how many entries it has read.
static size_t read_entries(const struct pages *pages, uint64_t first, size_t count,
			   uint64_t *entries)
{
	ssize_t size = pread(pages->fd, entries, count * sizeof(*entries),
			     (off_t)(first * sizeof(*entries)));
	return size > 0 ? (size_t)size / sizeof(*entries) : 0;
}

static bool is_exclusive(uint64_t entry)
{
	return (entry & (PM_PRESENT | PM_FILE | PM_MMAP_EXCLUSIVE)) ==
	       (PM_PRESENT | PM_MMAP_EXCLUSIVE);
}

// Each of these pages stands for `bytes`.
static void count_run(const struct pages *pages, uint64_t first, uint64_t count, uint64_t bytes,
		      struct page_counts *counts)
{
	uint64_t entries[PAGES_PER_READ];
	for (size_t got = 1; count && got; first += got, count -= got) {
		got = read_entries(pages, first, MIN(count, PAGES_PER_READ), entries);
		for (size_t i = 0; i < got; i++) {
			if (!(entries[i] & PM_PRESENT))
				continue;
			if (entries[i] & PM_FILE)
				counts->file += bytes;
			else if (is_exclusive(entries[i]))
				counts->exclusive += bytes;
			else
				counts->shared += bytes;
		}
	}
}

struct page_counts pages_count(const struct pages *pages, uint64_t start, uint64_t end,
			       uint64_t max_pages)
{
	struct page_counts counts = {0};
	uint64_t first = (start + pages->size - 1) / pages->size, last = end / pages->size;
	uint64_t count = last > first ? last - first : 0;
	if (count <= MAX(max_pages, PAGES_PER_SAMPLE)) {
		count_run(pages, first, count, pages->size, &counts);
		return counts;
	}
	uint64_t samples = MAX(max_pages / PAGES_PER_SAMPLE, 1);
	for (uint64_t i = 0; i < samples; i++) {
		uint64_t from = count * i / samples, length = count * (i + 1) / samples - from;
		// Heaps fill their regions from the bottom, so a fixed place would be biased.
		uint64_t place =
			(i * 0x9e3779b97f4a7c15ULL >> 32) % (length - PAGES_PER_SAMPLE + 1);
		count_run(pages, first + from + place, PAGES_PER_SAMPLE,
			  length * pages->size / PAGES_PER_SAMPLE, &counts);
	}
	counts.is_estimate = true;
	return counts;
}

uint64_t pages_next_exclusive(const struct pages *pages, uint64_t start, uint64_t end,
			      uint64_t *budget)
{
	uint64_t entries[PAGES_PER_READ];
	uint64_t page = start / pages->size, last = end / pages->size;
	// The page that is wanted is most often the first.
	for (size_t step = 1; page < last && *budget; step = MIN(16 * step, PAGES_PER_READ)) {
		size_t got = read_entries(pages, page, MIN(last - page, step), entries);
		if (!got)
			break;
		*budget -= MIN(*budget, got);
		for (size_t i = 0; i < got; i++, page++)
			if (is_exclusive(entries[i]))
				return page * pages->size;
	}
	return end;
}
