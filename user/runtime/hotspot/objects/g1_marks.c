#include "runtime/hotspot/objects/g1_marks.h"

#define LAST_VERSION_WITH_TWO_BITMAPS 19
#define MAX_STRUCT_WORDS 256
#define MARKER_WORDS 64

// A bitmap has the heap's start and size in words, and the logarithm of the words for each bit.
// Some JDKs put a vtable before those. A little later come the address of the bits and their
// number.
static uint32_t find_bits_offset(const struct memory *memory, uint64_t bitmap, uint64_t start,
				 uint64_t end)
{
	uint64_t words[9];
	if (!memory_read(memory, words, sizeof(words), bitmap))
		return 0;
	size_t first = words[0] != start;
	if (words[first] != start || words[first + 1] != (end - start) / 8)
		return 0;
	for (size_t i = first + 3; i + 1 < ARRAY_SIZE(words); i++)
		if (words[i + 1] == words[first + 1] >> (words[first + 2] & 63))
			return 8 * i;
	return 0;
}

// G1ConcurrentMark starts with its thread and the heap. It contains both bitmaps, each of which
// points to itself. The last two pointers to them are to the previous one and to the next.
static bool find_in_marker(const struct memory *memory, uint64_t marker, uint64_t heap,
			   uint64_t start, uint64_t end, struct g1_marks *ret)
{
	uint64_t words[MARKER_WORDS];
	if (!memory_read(memory, words, sizeof(words), marker) || words[1] != heap)
		return false;
	for (size_t i = MARKER_WORDS - 2; i >= 2; i--) {
		if (words[i] - marker >= 8 * i || words[i + 1] - marker >= 8 * i ||
		    words[i] == words[i + 1])
			continue;
		ret->previous = marker + 8 * i;
		ret->bits_offset = find_bits_offset(memory, words[i], start, end);
		if (ret->bits_offset && find_bits_offset(memory, words[i + 1], start, end))
			return true;
	}
	return false;
}

// The tops at the start of the previous marking and of the next are the last two neighbours in a
// HeapRegion that point into the heap.
static uint32_t find_limit_offset(const struct hotspot *jvm, uint64_t region, uint64_t start,
				  uint64_t end)
{
	uint64_t words[MAX_STRUCT_WORDS];
	size_t count = vmstructs_type_size(hotspot_tables(jvm), "HeapRegion") / 8;
	if (count > MAX_STRUCT_WORDS || !memory_read(hotspot_memory(jvm), words, 8 * count, region))
		return 0;
	for (size_t i = count; i >= 2; i--)
		if (words[i - 2] - start <= end - start && words[i - 1] - start <= end - start)
			return 8 * (i - 2);
	return 0;
}

struct g1_marks g1_marks_find(const struct hotspot *jvm, uint64_t heap, uint64_t start,
			      uint64_t end, uint64_t region)
{
	const struct memory *memory = hotspot_memory(jvm);
	if (hotspot_version(jvm) > LAST_VERSION_WITH_TWO_BITMAPS)
		return (struct g1_marks){0};
	struct g1_marks marks = {.limit_offset = find_limit_offset(jvm, region, start, end)};
	size_t count = vmstructs_type_size(hotspot_tables(jvm), "G1CollectedHeap") / 8;
	for (size_t i = 0; marks.limit_offset && i < MIN(count, MAX_STRUCT_WORDS); i++)
		if (find_in_marker(memory, memory_word(memory, heap + 8 * i), heap, start, end,
				   &marks))
			return marks;
	return (struct g1_marks){0};
}
