#include "runtime/resident/glibc_malloc.h"

#include "base/alloc.h"
#include "base/text.h"

#define BIN_COUNT 127
#define FASTBIN_COUNT 10
#define IS_MMAPPED 2
#define SIZE_BITS 7ULL
#define MIN_CHUNK_BYTES 32
// The heaps of all arenas but the main one have this size and alignment.
#define HEAP_MAX_SIZE (64ULL << 20)

#define MAX_HEAP_INFO_BYTES 128
#define MAX_ARENAS 4096
#define MAX_HEAPS 65536
#define MAX_DATA_BYTES (256 << 10)
#define MAX_PAGES_OF_CHUNK 4096
#define TRIES 3
// After this many pages in a row that start no chunk, an area is taken not to be malloc's.
#define MAX_MISSES 4096

// The end of a struct malloc_state, which has been the same since glibc 2.3.
struct arena_tail {
	uint64_t top, last_remainder;
	struct {
		uint64_t fd, bk;
	} bins[BIN_COUNT];
	uint32_t binmap[4];
	uint64_t next;
};

struct chunk {
	uint64_t prev_size, size, fd, bk;
};

// These are the offsets of `top`: from glibc 2.27 on, before that, and in a build without fastbins.
static const uint64_t top_offsets[] = {96, 88, 8};

// A bin poses as a chunk whose links are the bin.
static uint64_t bin_address(uint64_t tail, size_t index)
{
	return tail + offsetof(struct arena_tail, bins) + 16 * index - offsetof(struct chunk, fd);
}

// The last bin is never used, so in every arena it links to itself.
static bool is_tail(const struct arena_tail *tail, uint64_t address)
{
	uint64_t last = bin_address(address, BIN_COUNT - 1);
	return tail->bins[BIN_COUNT - 1].fd == last && tail->bins[BIN_COUNT - 1].bk == last;
}

static bool read_tail(const struct areas *areas, uint64_t address, struct arena_tail *ret)
{
	return memory_read(&areas->memory, ret, sizeof(*ret), address) && is_tail(ret, address);
}

// The arenas form a ring, which must lead back to the main one.
static bool follow_ring(const struct areas *areas, uint64_t main_tail, struct malloc_arenas *arenas)
{
	for (size_t i = 0; i < ARRAY_SIZE(top_offsets); i++) {
		uint64_t offset = arenas->top_offset = top_offsets[i], at = main_tail;
		struct arena_tail tail;
		arenas->addresses.count = 0;
		while (arenas->addresses.count < MAX_ARENAS && read_tail(areas, at, &tail)) {
			VEC_PUSH(&arenas->addresses, at - offset);
			at = tail.next + offset;
			if (at == main_tail)
				return true;
		}
	}
	arenas->addresses.count = 0;
	return false;
}

// main_arena has no symbol in a stripped library, so it is found by its shape.
static bool search_data(const struct areas *areas, const struct process_mapping *data,
			struct malloc_arenas *arenas)
{
	size_t size = MIN(data->end - data->start, MAX_DATA_BYTES);
	CLEANUP(free) uint8_t *bytes = xmalloc(size);
	if (!memory_read(&areas->memory, bytes, size, data->start))
		return false;
	for (size_t at = 0, tries = 0; at + sizeof(struct arena_tail) <= size && tries < TRIES;
	     at += 8) {
		const struct arena_tail *tail = (const struct arena_tail *)(bytes + at);
		// An earlier bin that is empty looks the same, except for what follows it. In a
		// real arena, the next arena is the same arena or lies at the start of a heap.
		uint64_t address = data->start + at;
		bool has_next = address - tail->next <= top_offsets[0] ||
				(tail->next && tail->next % HEAP_MAX_SIZE <= MAX_HEAP_INFO_BYTES);
		if (!has_next || !is_tail(tail, address))
			continue;
		if (follow_ring(areas, address, arenas))
			return true;
		tries++;
	}
	return false;
}

static void find_arenas(const struct areas *areas, struct malloc_arenas *arenas)
{
	const struct process_mapping *libc =
		process_maps_find(&areas->maps, "*/libc.so.6")
			?: process_maps_find(&areas->maps, "*/libc-2.*.so");
	// A static program has its own copy.
	const struct process_mapping *file = libc ?: process_maps_find(&areas->maps, "/*");
	VEC_FOREACH(mapping, &areas->maps.mappings)
		if (file && mapping->writable && text_equals(mapping->path, file->path) &&
		    search_data(areas, mapping, arenas))
			return;
}

// Each heap starts with a heap_info, whose first two words are its arena and the heap before it.
static void claim_heaps(struct areas *areas, uint64_t arena, uint64_t top)
{
	uint64_t heap = top & ~(HEAP_MAX_SIZE - 1), info[2];
	for (int count = 0; heap && count < MAX_HEAPS; count++, heap = info[1]) {
		if (!area_is_unclaimed(areas_find(areas, heap)) ||
		    !memory_read(&areas->memory, info, sizeof(info), heap) || info[0] != arena)
			return;
		areas_claim(areas, heap, heap + HEAP_MAX_SIZE, MEMORY_MALLOC);
	}
}

// The program's break is malloc's only if the main arena has its top there.
static void claim_break(struct areas *areas, uint64_t top)
{
	const struct area *holder = areas_find(areas, top);
	if (!holder || !text_equals(holder->mapping->path, "[heap]"))
		return;
	VEC_FOREACH(area, &areas->list)
		if (text_equals(area->mapping->path, "[heap]"))
			area->kind = MEMORY_MALLOC;
}

// malloc_trim gives back the whole pages inside a free chunk, and those of `top` may be untouched.
static uint64_t resident_part(const struct areas *areas, uint64_t chunk, uint64_t size)
{
	// The heap may have grown since its mapping was listed.
	size = MIN(size, areas_find(areas, chunk)->end - chunk);
	uint64_t page = areas->pages.size;
	uint64_t start = (chunk + sizeof(struct chunk) + page - 1) & ~(page - 1);
	uint64_t end = (chunk + size) & ~(page - 1);
	if (end <= start)
		return size;
	struct page_counts counts = pages_count(&areas->pages, start, end, MAX_PAGES_OF_CHUNK);
	return size - (end - start) + counts.exclusive + counts.shared;
}

static bool read_free_chunk(struct areas *areas, uint64_t address, struct chunk *ret)
{
	const struct area *area = areas_find(areas, address);
	if (!areas->effort.free_chunks || !area || area->kind != MEMORY_MALLOC)
		return false;
	areas->effort.free_chunks--;
	if (!memory_read(&areas->memory, ret, sizeof(*ret), address))
		return false;
	ret->size &= ~SIZE_BITS;
	return ret->size >= MIN_CHUNK_BYTES && ret->size < 1ULL << 47;
}

// A list that changes can lead to what is no chunk, such as another bin, whose "size" is an
// address. The chunk after a real one repeats its size. A small mistake is not worth that read.
static bool has_its_size(const struct areas *areas, uint64_t address, const struct chunk *chunk)
{
	return chunk->size <= areas->pages.size ||
	       memory_word(&areas->memory, address + chunk->size) == chunk->size;
}

// Nothing follows `top`, so its size counts only if it has stayed the top during the read.
static void add_top(struct areas *areas, uint64_t tail, struct malloc_arenas *arenas)
{
	uint64_t top = memory_word(&areas->memory, tail);
	for (int try = 0; try < TRIES; try++) {
		uint64_t before = top;
		struct chunk chunk;
		bool is_read = read_free_chunk(areas, top, &chunk);
		top = memory_word(&areas->memory, tail);
		if (top == before) {
			arenas->free_bytes += is_read ? resident_part(areas, top, chunk.size) : 0;
			return;
		}
	}
	arenas->free_is_partial = true;
}

// Returns false if it has not come round to the bin. `*ret_bytes` is what it has seen until then.
static bool walk_bin(struct areas *areas, uint64_t bin, uint64_t first, uint64_t *ret_bytes)
{
	struct chunk chunk;
	*ret_bytes = 0;
	for (uint64_t previous = bin, at = first; at != bin; previous = at, at = chunk.fd) {
		if (!read_free_chunk(areas, at, &chunk) || chunk.bk != previous ||
		    !has_its_size(areas, at, &chunk))
			return false;
		*ret_bytes += resident_part(areas, at, chunk.size);
	}
	return true;
}

static void add_bin(struct areas *areas, uint64_t bin, uint64_t first, struct malloc_arenas *arenas)
{
	uint64_t most = 0, bytes = 0;
	bool is_whole = walk_bin(areas, bin, first, &bytes);
	for (int try = 1; !is_whole && try < TRIES && areas->effort.free_chunks; try++) {
		most = MAX(most, bytes);
		first = memory_word(&areas->memory, bin + offsetof(struct chunk, fd));
		is_whole = walk_bin(areas, bin, first, &bytes);
	}
	arenas->free_bytes += is_whole ? bytes : MAX(most, bytes);
	arenas->free_is_partial |= !is_whole;
}

// These lists have no links back, but all chunks of one have the same size. Since glibc 2.32 a link
// is mixed with its own address. Stale links can form a ring, which Brent's method finds.
static void add_fastbin(struct areas *areas, uint64_t at, uint64_t size,
			struct malloc_arenas *arenas)
{
	uint64_t count = 0, marked = 0;
	for (struct chunk chunk; at && read_free_chunk(areas, at, &chunk) && chunk.size == size;) {
		if (at == marked) {
			arenas->free_is_partial = true;
			return;
		}
		count++;
		if (!(count & (count - 1)))
			marked = at;
		uint64_t revealed = chunk.fd ^ (at + offsetof(struct chunk, fd)) >> 12;
		bool is_mixed = !revealed || (revealed % 16 == 0 && areas_find(areas, revealed));
		at = is_mixed ? revealed : chunk.fd;
	}
	arenas->free_bytes += count * size;
}

// The largest chunks come first, so that what a limit on the effort leaves out weighs least.
static void add_free_lists(struct areas *areas, const struct arena_tail *tails,
			   struct malloc_arenas *arenas)
{
	const struct u64_vec *addresses = &arenas->addresses;
	for (size_t i = 0; i < addresses->count; i++)
		if (tails[i].top)
			add_top(areas, addresses->items[i] + arenas->top_offset, arenas);
	// Bin 0 has unsorted chunks of any size, and comes after the large bins.
	enum {
		FIRST_LARGE_BIN = 63
	};
	for (size_t rank = BIN_COUNT; rank--;) {
		size_t bin = rank >= FIRST_LARGE_BIN ? rank : (rank + 1) % FIRST_LARGE_BIN;
		for (size_t i = 0; i < addresses->count; i++)
			if (tails[i].top)
				add_bin(areas,
					bin_address(addresses->items[i] + arenas->top_offset, bin),
					tails[i].bins[bin].fd, arenas);
	}
	uint64_t heads[FASTBIN_COUNT];
	VEC_FOREACH(arena, addresses)
		if (arenas->top_offset > sizeof(heads) &&
		    memory_read(&areas->memory, heads, sizeof(heads),
				*arena + arenas->top_offset - sizeof(heads)))
			for (size_t i = 0; i < FASTBIN_COUNT; i++)
				add_fastbin(areas, heads[i], MIN_CHUNK_BYTES + 16 * i, arenas);
	arenas->free_is_partial |= !areas->effort.free_chunks;
}

void malloc_arenas_read(struct areas *areas, struct malloc_arenas *ret)
{
	*ret = (struct malloc_arenas){0};
	find_arenas(areas, ret);
	CLEANUP(free) struct arena_tail *tails = xcalloc(ret->addresses.count + 1, sizeof(*tails));
	for (size_t i = 0; i < ret->addresses.count; i++) {
		uint64_t arena = ret->addresses.items[i];
		if (!read_tail(areas, arena + ret->top_offset, &tails[i]))
			tails[i].top = 0;
		else if (i)
			claim_heaps(areas, arena, tails[i].top);
		else
			claim_break(areas, tails[i].top);
	}
	add_free_lists(areas, tails, ret);
}

// Returns the size of the chunk that starts at this page and has a mapping of its own, or 0.
static uint64_t mapped_chunk_size(struct areas *areas, uint64_t page, uint64_t end)
{
	uint64_t header[2];
	areas->effort.probes--;
	if (!memory_read(&areas->memory, header, sizeof(header), page) || header[0] ||
	    header[1] % areas->pages.size != IS_MMAPPED)
		return 0;
	uint64_t size = header[1] - IS_MMAPPED;
	return size <= end - page ? size : 0;
}

// Such chunks lie side by side in one mapping, and other memory can lie between them.
static void search_area(struct areas *areas, struct area area, uint64_t max_misses)
{
	uint64_t at = area.start, pages = areas->effort.pages / 16;
	for (uint64_t misses = 0; misses < max_misses && areas->effort.probes; misses++) {
		at = pages_next_exclusive(&areas->pages, at, area.end, &pages);
		uint64_t first = at;
		for (uint64_t size = 1; size && at < area.end && areas->effort.probes; at += size)
			size = mapped_chunk_size(areas, at, area.end);
		areas_claim(areas, first, at, MEMORY_MALLOC);
		if (at > first)
			misses = 0;
		else if (misses && !areas->effort.misses)
			return;
		else if (misses)
			areas->effort.misses--;
		at += areas->pages.size;
		if (at >= area.end)
			return;
	}
}

void malloc_claim_mapped_chunks(struct areas *areas)
{
	// The first pass is cheap and finds nearly all. The second uses what effort is left.
	for (uint64_t max_misses = 1; max_misses <= MAX_MISSES; max_misses *= MAX_MISSES) {
		CLEANUP(vec_free) VEC(struct area) open = {0};
		VEC_FOREACH(area, &areas->list)
			if (area_is_unclaimed(area) && area->mapping->writable)
				VEC_PUSH(&open, *area);
		VEC_FOREACH(area, &open)
			search_area(areas, *area, max_misses);
	}
}
