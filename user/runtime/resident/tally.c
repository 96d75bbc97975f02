#include "runtime/resident/tally.h"

#include "base/text.h"

#define MIN_PAGES_PER_AREA 256
#define MAX_BSS_BYTES (4 << 20)

// The pages of one area that the kernel counts in one of its two totals.
struct share {
	size_t row;
	uint64_t bytes;
	bool is_certain;
};

DEFINE_VEC(share_vec, struct share)

// Reserved space is skipped, since there are terabytes of it. Huge pages that were set aside for
// hugetlbfs are no part of the resident size.
static bool can_be_resident(const struct area *area)
{
	return (area->mapping->readable || area->mapping->executable) &&
	       !text_starts_with(area->mapping->path, "/anon_hugepage") &&
	       !text_starts_with(area->mapping->path, "[v");
}

// The small areas are counted exactly, and the large ones share what effort is left.
static uint64_t choose_pages_per_area(const struct areas *areas)
{
	uint64_t limit = areas->effort.pages;
	for (; limit > MIN_PAGES_PER_AREA; limit -= limit / 4) {
		uint64_t total = 0;
		VEC_FOREACH(area, &areas->list)
			if (can_be_resident(area))
				total += MIN((area->end - area->start) / areas->pages.size, limit);
		if (total <= areas->effort.pages)
			break;
	}
	return limit;
}

static bool is_shared_memory(const char *path)
{
	return text_starts_with(path, "/dev/shm/") || text_starts_with(path, "/memfd:") ||
	       text_starts_with(path, "/SYSV") || text_equals(path, "/dev/zero") ||
	       text_starts_with(path, "[anon_shmem:");
}

// The variables of a library that start as zero lie right after its file, without a name.
static const char *file_of(const struct areas *areas, const struct area *area)
{
	const struct area *before = areas_find(areas, area->start - 1);
	bool is_bss = !*area->mapping->path && area->end - area->start <= MAX_BSS_BYTES && before &&
		      *before->mapping->path == '/' && before->mapping->writable &&
		      before->mapping->offset && !is_shared_memory(before->mapping->path);
	return (is_bss ? before : area)->mapping->path;
}

static struct tally_row describe(const struct areas *areas, const struct area *area)
{
	if (area->kind != MEMORY_OTHER)
		return (struct tally_row){area->kind};
	const char *path = file_of(areas, area);
	if (!*path)
		return (struct tally_row){MEMORY_OTHER};
	enum memory_kind kind = is_shared_memory(path) ? MEMORY_SHARED
				: *path == '/'	       ? MEMORY_FILES
						       : MEMORY_OTHER;
	// The file of a JVM's counters is named after its pid, which would differ in every profile.
	if (text_matches(path, "*/hsperfdata_*/*"))
		return (struct tally_row){kind, "hsperfdata"};
	return (struct tally_row){kind, *path == '/' ? text_basename(path) : path};
}

// The process runs on while it is counted, so any total between the kernel's figures from before
// and after is right. This first scales the uncertain shares to fit that total, and then all shares
// if the sum is still too large. It returns the bytes that are left over.
static uint64_t fit(const struct share_vec *shares, uint64_t before, uint64_t after,
		    double max_growth, struct tally *tally)
{
	uint64_t certain = 0, uncertain = 0;
	VEC_FOREACH(share, shares)
		*(share->is_certain ? &certain : &uncertain) += share->bytes;
	uint64_t total =
		MIN(MAX(certain + uncertain, MIN(before, after)), MAX(before, after)) & ~1023ULL;
	double of_certain = certain > total ? (double)total / (double)certain : 1;
	double of_uncertain =
		uncertain && total > certain
			? MIN((double)(total - certain) / (double)uncertain, max_growth)
			: 0;
	VEC_FOREACH(share, shares) {
		double factor = share->is_certain ? of_certain : of_uncertain;
		uint64_t bytes = MIN((uint64_t)((double)share->bytes * factor) & ~1023ULL, total);
		tally->rows.items[share->row].bytes += bytes;
		total -= bytes;
	}
	return total;
}

bool tally_count(const struct areas *areas, struct tally *ret)
{
	*ret = (struct tally){0};
	struct resident_size before;
	if (!resident_size_read(areas->pid, &before))
		return false;
	CLEANUP(vec_free) struct share_vec anonymous = {0}, file = {0};
	uint64_t max_pages = choose_pages_per_area(areas);
	bool anonymous_is_estimate = false;
	VEC_FOREACH(area, &areas->list) {
		if (!can_be_resident(area))
			continue;
		struct page_counts counts =
			pages_count(&areas->pages, area->start, area->end, max_pages);
		ret->is_estimate |= counts.is_estimate;
		if (!counts.exclusive && !counts.shared && !counts.file)
			continue;
		size_t row = ret->rows.count;
		VEC_PUSH(&ret->rows, describe(areas, area));
		VEC_PUSH(&anonymous, {row, counts.exclusive, !counts.is_estimate});
		VEC_PUSH(&anonymous, {row, counts.shared, false});
		// Some kernels show their huge page of zeros as a file's.
		if (*area->mapping->path)
			VEC_PUSH(&file, {row, counts.file, !counts.is_estimate});
		anonymous_is_estimate |= counts.is_estimate && counts.exclusive;
	}
	if (!resident_size_read(areas->pid, &ret->size))
		return false;
	uint64_t rest = fit(&anonymous, before.anonymous, ret->size.anonymous,
			    anonymous_is_estimate ? 2 : 1, ret);
	rest += fit(&file, before.file, ret->size.file, 2, ret);
	VEC_PUSH(&ret->rows, {MEMORY_OTHER, NULL, rest});
	return true;
}

uint64_t tally_sum(const struct tally *tally, enum memory_kind kind)
{
	uint64_t sum = 0;
	VEC_FOREACH(row, &tally->rows)
		sum += row->kind == kind ? row->bytes : 0;
	return sum;
}

uint64_t tally_move(struct tally *tally, enum memory_kind from, enum memory_kind to, uint64_t bytes)
{
	uint64_t moved = 0;
	VEC_FOREACH(row, &tally->rows) {
		uint64_t part =
			row->kind == from && !row->detail ? MIN(row->bytes, bytes - moved) : 0;
		row->bytes -= part;
		moved += part;
	}
	VEC_PUSH(&tally->rows, {to, NULL, moved});
	return moved;
}
