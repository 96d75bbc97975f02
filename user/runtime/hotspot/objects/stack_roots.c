// Any word of a Java frame may be the address of an object, and a compiled frame may also hold
// compressed references in the halves of a word. Native frames hold no references, but they keep
// addresses from before a collection. So this walks the frames to tell the three kinds apart. From
// a frame that it cannot identify up to the base, it takes every word and every half.
#include "runtime/hotspot/objects/stack_roots.h"

#include "base/map.h"
#include "base/text.h"
#include "symbolizer/hotspot/code.h"

#include <string.h>

#define MAX_STACK_BYTES (1ULL << 30)
#define PAGE_WORDS 512
#define ALWAYS_READ_BYTES (64 << 10)
// This stands in place of a size for an interpreted frame, which ends where it says.
#define INTERPRETED UINT64_MAX

struct stack_reader {
	const struct hotspot *jvm;
	const struct object_fields *fields;
	struct slot_reader *slots;
	struct graph *graph;
	struct code_cache code;
	uint64_t call_stub_return;
	struct map frame_sizes; // in bytes, by pc

	uint64_t base; // of the present stack
	uint64_t page_start, page_end, page[PAGE_WORDS];
};

struct java_frame {
	uint64_t sp, fp, pc;
};

// Returns 0 for a word that cannot be read, or that lies above the stack.
static uint64_t word_at(struct stack_reader *reader, uint64_t address)
{
	if (address >= reader->base)
		return 0;
	if (address < reader->page_start || address >= reader->page_end) {
		reader->page_start = address - address % sizeof(reader->page);
		reader->page_end = MIN(reader->page_start + sizeof(reader->page), reader->base);
		if (!memory_read(hotspot_memory(reader->jvm), reader->page,
				 reader->page_end - reader->page_start, reader->page_start))
			memset(reader->page, 0, sizeof(reader->page));
	}
	return reader->page[(address - reader->page_start) / 8];
}

static void add_words(struct stack_reader *reader, uint64_t start, uint64_t end, bool has_halves)
{
	for (uint64_t address = start; address < end; address += 8) {
		uint64_t word = word_at(reader, address);
		uint32_t places[SLOTS_MAX_GUESSES];
		// Any callee may have saved a register that holds a compressed reference.
		size_t count =
			slots_guess(reader->slots, word, has_halves || word <= UINT32_MAX, places);
		for (size_t i = 0; i < count; i++)
			graph_add_root(reader->graph, places[i], ROOT_STACK);
	}
}

// Returns 0 for code whose frames have no known size.
static uint64_t find_frame_size(struct stack_reader *reader, uint64_t pc)
{
	union map_value *known = map_find(&reader->frame_sizes, pc);
	if (known)
		return known->number;
	struct blob blob;
	if (!code_cache_find(&reader->code, pc, &blob))
		return 0;
	int32_t words =
		blob_field(&reader->code, &blob, hotspot_layout(reader->jvm)->blob.frame_words);
	uint64_t size = text_equals(blob.name, "Interpreter") ? INTERPRETED : 8ULL * MAX(words, 0);
	return map_insert(&reader->frame_sizes, pc)->number = size;
}

static struct java_frame read_anchor(struct stack_reader *reader, uint64_t anchor)
{
	const struct layout *layout = hotspot_layout(reader->jvm);
	struct java_frame frame = {
		hotspot_read(reader->jvm, anchor, layout->anchor.sp),
		hotspot_read(reader->jvm, anchor, layout->anchor.fp),
		hotspot_read(reader->jvm, anchor, layout->anchor.pc),
	};
	frame.pc = frame.pc ?: word_at(reader, frame.sp - 8);
	return frame;
}

// Native code has called Java here. The frame's JavaCallWrapper tells where the Java frames go on
// above the native ones, if they do.
static bool leave_entry_frame(struct stack_reader *reader, struct java_frame *frame)
{
	const struct layout *layout = hotspot_layout(reader->jvm);
	uint64_t wrapper = word_at(reader, frame->fp + 8 * (int64_t)layout->call_wrapper_slot);
	if (frame->fp <= frame->sp || wrapper <= frame->fp || wrapper >= reader->base)
		return false;
	struct java_frame caller =
		read_anchor(reader, wrapper + layout->anchor.in_call_wrapper.offset);
	if (caller.sp && (caller.sp <= wrapper || caller.sp >= reader->base))
		return false;
	add_words(reader, frame->sp, frame->fp, false);
	*frame = caller;
	frame->sp = frame->sp ?: reader->base;
	return true;
}

// Adds the frame's roots and moves to its caller, or returns false and does neither.
static bool leave_frame(struct stack_reader *reader, struct java_frame *frame)
{
	if (frame->pc == reader->call_stub_return)
		return leave_entry_frame(reader, frame);
	uint64_t size = find_frame_size(reader, frame->pc);
	// The link is the caller's frame pointer, and above it is the return address.
	uint64_t link = size == INTERPRETED ? frame->fp : frame->sp + size - 16;
	uint64_t end = size == INTERPRETED ? word_at(reader, link - 8) : frame->sp + size;
	if (!size || link < frame->sp || end <= link || end > reader->base)
		return false;
	add_words(reader, frame->sp, end, size != INTERPRETED);
	*frame = (struct java_frame){end, word_at(reader, link), word_at(reader, link + 8)};
	return true;
}

static uint64_t find_first_empty_page(struct stack_reader *reader, uint64_t limit)
{
	uint64_t low = reader->base;
	for (; low - limit >= sizeof(reader->page); low -= sizeof(reader->page)) {
		uint64_t any = 0;
		for (uint64_t address = low - sizeof(reader->page); address < low; address += 8)
			any |= word_at(reader, address);
		// The launcher's frames, at the base, have large buffers that may be empty.
		if (!any && reader->base - low >= ALWAYS_READ_BYTES)
			break;
	}
	return low;
}

// The JVM notes where the Java frames end only when a thread leaves them. Otherwise the stack is
// read down to its first empty page, which includes frames that have returned.
static void add_stack(struct stack_reader *reader, uint64_t thread)
{
	const struct hotspot *jvm = reader->jvm;
	reader->base = hotspot_read(jvm, thread, reader->fields->thread.stack_base);
	reader->page_end = 0;
	uint64_t size = hotspot_read(jvm, thread, reader->fields->thread.stack_size);
	bool in_java =
		hotspot_read(jvm, thread, reader->fields->thread.state) == JAVA_THREAD_IN_JAVA;
	struct java_frame frame =
		read_anchor(reader, thread + hotspot_layout(jvm)->thread.anchor.offset);
	if (size > MIN(reader->base, MAX_STACK_BYTES) || reader->base > INT64_MAX ||
	    (frame.sp ? reader->base - frame.sp > size : !in_java))
		return;
	if (!frame.sp)
		frame.sp = find_first_empty_page(reader, reader->base - size);
	else
		while (frame.sp < reader->base && leave_frame(reader, &frame))
			;
	add_words(reader, frame.sp, reader->base, true);
}

void stack_roots_read(const struct heap *heap, const struct u64_vec *threads,
		      struct slot_reader *slots, struct graph *graph)
{
	const struct hotspot *jvm = heap_jvm(heap);
	struct stack_reader reader = {jvm, heap_fields(heap), slots, graph};
	reader.call_stub_return = hotspot_read(jvm, 0, hotspot_layout(jvm)->call_stub_return);
	if (error_discard(code_cache_read(jvm, &reader.code)))
		reader.code.heap_count = 0;
	VEC_FOREACH(thread, threads)
		add_stack(&reader, *thread);
	map_clear(&reader.frame_sizes);
}
