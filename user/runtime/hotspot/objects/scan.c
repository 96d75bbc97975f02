#include "runtime/hotspot/objects/scan.h"

#include "base/alloc.h"
#include "runtime/hotspot/threads.h"

#include <string.h>

#define MARK_LOCK_BITS 3
#define MARK_UNLOCKED 1
#define MARK_MOVED 3

struct gap {
	uint64_t start, end;
};

struct scanner {
	const struct spaces *spaces;
	struct klasses *klasses;
	struct heap_layout layout;
	uint32_t length_offset;
	uint64_t buffer_reserve;
	VEC(struct gap) gaps; // by address
	uint8_t bytes[SCAN_WINDOW_SIZE + 2 * SCAN_HEADER_SIZE];
	struct heap_object objects[SCAN_WINDOW_SIZE / 8];
	uint8_t marks[SCAN_WINDOW_SIZE / 64 + 2];
};

static uint64_t align_up(uint64_t size, uint64_t alignment)
{
	return (size + alignment - 1) & -alignment;
}

// An allocation buffer has room beyond its end: for a filler, and after JDK 8 for prefetching.
static uint64_t find_buffer_reserve(const struct scanner *scanner)
{
	const struct hotspot *jvm = scanner->spaces->jvm;
	struct vm_field exported = vmstructs_field(
		hotspot_tables(jvm), "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch");
	uint64_t prefetched = 8 * hotspot_read(jvm, 0, exported);
	return align_up(MAX(prefetched, scanner->length_offset + 4),
			1ULL << scanner->layout.alignment_shift);
}

struct scanner *scanner_create(const struct spaces *spaces, struct klasses *klasses)
{
	struct scanner *scanner = xcalloc(1, sizeof(*scanner));
	scanner->spaces = spaces;
	scanner->klasses = klasses;
	scanner->layout = *heap_layout(spaces->heap);
	scanner->layout.alignment_shift = MIN(MAX(scanner->layout.alignment_shift, 3), 8);
	scanner->length_offset = heap_array_length_offset(spaces->heap);
	scanner->buffer_reserve = find_buffer_reserve(scanner);
	return scanner;
}

void scanner_destroy(struct scanner *scanner)
{
	if (!scanner)
		return;
	VEC_FREE(&scanner->gaps);
	free(scanner);
}

static int compare_gaps(const void *a, const void *b)
{
	return COMPARE(((const struct gap *)a)->start, ((const struct gap *)b)->start);
}

void scanner_find_buffers(struct scanner *scanner)
{
	// From JDK 11 on, sampling can pull `end` in, and the true end follows it.
	struct {
		uint64_t start, top, prefetched, end, true_end;
	} buffer;
	const struct heap_layout *layout = &scanner->layout;
	const struct hotspot *jvm = scanner->spaces->jvm;
	scanner->gaps.count = 0;
	if (layout->buffer_end - layout->buffer_start != offsetof(__typeof__(buffer), end))
		return;
	CLEANUP(vec_free) struct u64_vec threads = {0};
	CLEANUP(java_threads_destroy)
	struct java_threads *list = java_threads_create(scanner->spaces->heap);
	java_threads_list(list, &threads);
	VEC_FOREACH(thread, &threads) {
		if (!memory_read(hotspot_memory(jvm), &buffer, sizeof(buffer),
				 *thread + layout->buffer_start))
			continue;
		uint64_t end = hotspot_version(jvm) >= 11 ? buffer.true_end : buffer.end;
		uint64_t start = spaces_normalize(scanner->spaces, buffer.top);
		if (buffer.start && buffer.start <= buffer.top && buffer.top <= end)
			VEC_PUSH(&scanner->gaps,
				 {start, start + (end - buffer.top) + scanner->buffer_reserve});
	}
	VEC_SORT(&scanner->gaps, compare_gaps);
}

static uint64_t load(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;
	memcpy(&value, bytes, size);
	return value;
}

static uint64_t size_of_special(const struct scanner *scanner, const uint8_t *bytes,
				struct heap_object *object)
{
	const struct klass *klass = object->klass;
	uint64_t fixed_size = klass->layout_helper & ~7U;
	if (!klass->size_field || klass->size_field > SCAN_HEADER_SIZE - 4)
		return 0;
	uint64_t words = load(bytes + klass->size_field, 4);
	uint64_t alignment = 1ULL << scanner->layout.alignment_shift;
	if (klass->kind == KLASS_MIRROR)
		return 8 * words >= fixed_size ? align_up(8 * words, alignment) : 0;
	// A chunk ends in a bit for each reference that its stack could hold.
	object->length = words;
	uint64_t bitmap_size = align_up(8 * words / scanner->layout.oop_size, 64) / 8;
	return align_up(fixed_size + 8 * words + bitmap_size, alignment);
}

// `bytes` are those of the object's header. It must end by `top`.
static inline __attribute__((always_inline)) bool parse(struct scanner *scanner,
							const uint8_t *bytes, uint64_t address,
							uint64_t top, bool may_read,
							struct heap_object *ret)
{
	const struct heap_layout *layout = &scanner->layout;
	uint64_t word = load(bytes + heap_klass_offset(layout), 8);
	struct klass *klass =
		klasses_find(scanner->klasses, heap_klass_in_word(layout, word), may_read);
	if (!klass)
		return false;
	*ret = (struct heap_object){address, klass->layout_helper & ~7U, klass};
	if (klass->kind >= KLASS_MIRROR) {
		ret->size = size_of_special(scanner, bytes, ret);
	} else if (klass->kind != KLASS_INSTANCE) {
		ret->length = load(bytes + scanner->length_offset, 4);
		ret->size = (int32_t)ret->length < 0
				    ? 0
				    : heap_object_size(layout, klass->layout_helper, ret->length);
	}
	return ret->size && ret->size <= top - address;
}

// One word can look like a class by chance, so the next object must have one too, if it is in view.
static bool starts_again(struct scanner *scanner, const struct heap_window *window, uint64_t at,
			 const struct space *space, uint64_t gap_start)
{
	const uint8_t *bytes = window->bytes + (at - window->start);
	struct heap_object object, next;
	if ((*bytes & MARK_LOCK_BITS) == MARK_MOVED ||
	    !parse(scanner, bytes, at, space->top, false, &object))
		return false;
	uint64_t end = at + object.size;
	if (space->alignment || end == gap_start || end == space->top ||
	    end + SCAN_HEADER_SIZE > window->start + window->size)
		return *bytes & MARK_UNLOCKED;
	return parse(scanner, bytes + object.size, end, space->top, false, &next);
}

// Beyond the space's top, the bytes are zero.
static bool fill_window(struct scanner *scanner, const struct space *space, uint64_t from,
			size_t size, struct heap_window *ret)
{
	*ret = (struct heap_window){from, MIN(space->top - from, size), scanner->bytes};
	memset(scanner->bytes + ret->size, 0, SCAN_HEADER_SIZE);
	return memory_read(hotspot_memory(scanner->spaces->jvm), scanner->bytes, ret->size, from);
}

struct scan_batch scanner_read_one(struct scanner *scanner, const struct space *space,
				   uint64_t address)
{
	struct scan_batch batch = {.objects = scanner->objects, .next = space->top};
	batch.count = fill_window(scanner, space, address, SCAN_HEADER_SIZE, &batch.window) &&
		      parse(scanner, scanner->bytes, address, space->top, true, scanner->objects);
	return batch;
}

// Returns the first gap that ends after the address.
static struct gap next_gap(const struct scanner *scanner, uint64_t address)
{
	size_t index = VEC_COUNT_UP_TO(&scanner->gaps, start, address);
	index -= index && scanner->gaps.items[index - 1].end > address;
	return index < scanner->gaps.count ? scanner->gaps.items[index]
					   : (struct gap){UINT64_MAX, UINT64_MAX};
}

// Takes the objects that have their bit set, and none of the dead ones in between.
static void parse_marked(struct scanner *scanner, const struct space *space,
			 struct scan_batch *batch)
{
	const unsigned shift = scanner->layout.alignment_shift;
	uint64_t from = batch->window.start, heap_start = scanner->spaces->start;
	batch->next =
		MIN(MIN(from + SCAN_WINDOW_SIZE, space->top), (space->marked_top + 7) & ~7ULL);
	uint64_t first = (from - heap_start) >> shift, end = (batch->next - heap_start) >> shift;
	if (!memory_read(hotspot_memory(scanner->spaces->jvm), scanner->marks,
			 (end + 7) / 8 - first / 8, space->marks + first / 8)) {
		batch->unknown = batch->next - from;
		return;
	}
	for (uint64_t bit = first; bit < end; bit++) {
		uint64_t at = heap_start + (bit << shift);
		struct heap_object *object = &scanner->objects[batch->count];
		if (at < from || !(scanner->marks[bit / 8 - first / 8] >> bit % 8 & 1))
			continue;
		if (!parse(scanner, batch->window.bytes + (at - from), at, space->top, true,
			   object)) {
			batch->unknown += 1ULL << shift;
			continue;
		}
		batch->count++;
		batch->next = MAX(batch->next, at + object->size);
		bit += (object->size - 1) >> shift;
	}
}

static void parse_window(struct scanner *scanner, const struct space *space, struct gap gap,
			 struct scan_batch *batch)
{
	const struct heap_window *window = &batch->window;
	uint64_t step = space->alignment ?: 1ULL << scanner->layout.alignment_shift;
	uint64_t at = window->start, end = MIN(MIN(at + SCAN_WINDOW_SIZE, space->top), gap.start);
	// No object reaches into a buffer that a thread has not used yet.
	uint64_t top = MIN(space->top, gap.start);
	struct heap_object *object = scanner->objects;
	while (at < end) {
		const uint8_t *bytes = window->bytes + (at - window->start);
		if (parse(scanner, bytes, at, top, true, object)) {
			at = align_up(at + object->size, step);
			// An object that has moved is counted where its new copy is.
			object += (*bytes & MARK_LOCK_BITS) != MARK_MOVED;
			continue;
		}
		uint64_t lost_at = at;
		do
			at += step;
		while (at < end && !starts_again(scanner, window, at, space, gap.start));
		batch->unknown += MIN(at, top) - lost_at;
	}
	batch->count = object - scanner->objects;
	batch->next = MIN(at, top);
}

struct scan_batch scanner_read(struct scanner *scanner, const struct space *space, uint64_t from)
{
	struct scan_batch batch = {.objects = scanner->objects};
	struct gap gap = next_gap(scanner, from);
	if (space->has_one_object) {
		batch = scanner_read_one(scanner, space, from);
		batch.unknown = batch.count ? 0 : space->top - from;
	} else if (gap.start <= from) {
		batch.next = MIN(align_up(gap.end, 8), space->top);
		batch.next = MAX(batch.next, from + 8);
		batch.unused_bytes = batch.next - from;
		batch.unused_buffers = 1;
	} else if (fill_window(scanner, space, from, SCAN_WINDOW_SIZE + SCAN_HEADER_SIZE,
			       &batch.window)) {
		if (from < space->marked_top)
			parse_marked(scanner, space, &batch);
		else
			parse_window(scanner, space, gap, &batch);
	} else {
		batch.next = space->top;
		batch.unknown = space->top - from;
	}
	return batch;
}
