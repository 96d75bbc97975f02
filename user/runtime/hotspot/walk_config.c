#include "runtime/hotspot/walk_config.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/hotspot/thread_slot.h"
#include "symbolizer/hotspot/stubs.h"

// These are the main thread, Reference Handler and Finalizer. Java code starts the last two, so the
// JVM is running by then.
#define THREADS_WHEN_STARTED 3
#define MAX_CODELETS 1024
#define MAX_CONTINUATION_STUB_BYTES (64 << 10)

_Static_assert(MAX_HEAPS <= MAX_CODE_HEAPS && MAX_BLOB_HEADER <= 8 * BLOB_HEADER_WORDS,
	       "the unwinder has less room than the symbolizer");

static void read_heaps(const struct code_cache *cache, struct hotspot_config *config)
{
	config->code_start = UINT64_MAX;
	config->segment_shift = cache->segment_shift;
	for (size_t i = 0; i < cache->heap_count; i++) {
		const struct code_heap *heap = &cache->heaps[i];
		config->heaps[i] = (struct hotspot_heap){{heap->start, heap->limit - heap->start},
							 heap->segment_map};
		config->code_start = MIN(config->code_start, heap->start);
		config->code_end = MAX(config->code_end, heap->limit);
	}
}

// In a CodeHeap, _log2_segment_size is followed by _next_segment, _freelist and _freelist_segments,
// with _last_insert_point before the last in later versions. The JVM's tables list none of them.
static void find_free_space(const struct code_cache *cache, struct hotspot_config *config)
{
	uint64_t offset = hotspot_layout(cache->jvm)->heap.segment_shift.offset + sizeof(uint64_t);
	bool has_sweeper = hotspot_version(cache->jvm) <= 19;
	for (size_t i = 0; has_sweeper && i < MIN(cache->heap_count, MAX_SWEPT_HEAPS); i++)
		config->free_space[i] = cache->heaps[i].address + offset;
}

// CMS, and Shenandoah before JDK 22, unload classes in collections that they do not count. There
// a cached rule lasts for 1/8 s, and elsewhere for 4 s.
static uint32_t choose_epoch_shift(const struct hotspot *jvm, bool is_starting)
{
	bool is_uncounted = is_starting || hotspot_flag(jvm, "UseConcMarkSweepGC") ||
			    (hotspot_flag(jvm, "UseShenandoahGC") && hotspot_version(jvm) < 22);
	return is_uncounted ? 27 : 32;
}

static struct blob_field in_block(const struct layout *layout, struct vm_field field)
{
	return (struct blob_field){layout->block.size + field.offset, field.size};
}

static void copy_layout(const struct layout *layout, struct hotspot_config *config)
{
	config->blob = (__typeof__(config->blob)){
		.block_size = layout->block.size,
		.header_size = layout->block.header_size,
		.used = {layout->block.used.offset, layout->block.used.size},
		.name = in_block(layout, layout->blob.name),
		.frame_words = in_block(layout, layout->blob.frame_words),
		.frame_complete = in_block(layout, layout->blob.frame_complete),
		.code_start = in_block(layout, layout->blob.code_start),
		.code_end = in_block(layout, layout->blob.code_end),
		.compile_id = in_block(layout, layout->nmethod.compile_id),
		.verified_entry = in_block(layout, layout->nmethod.verified_entry),
		.stubs = in_block(layout, layout->nmethod.stubs),
		.deopt_handler = in_block(layout, layout->nmethod.deopt_handler),
		.deopt_mh_handler = in_block(layout, layout->nmethod.deopt_mh_handler.exists
							     ? layout->nmethod.deopt_mh_handler
							     : layout->nmethod.deopt_handler),
		.original_pc = in_block(layout, layout->nmethod.original_pc),
	};
	config->method = (__typeof__(config->method)){
		.const_method = layout->method.const_method.offset,
		.pool = layout->const_method.pool.offset,
		.code_size = layout->const_method.code_size.offset,
		.name = layout->const_method.name.offset,
		.bytecodes = layout->const_method.size,
		.holder = layout->pool.holder.offset,
		.class_name = layout->klass.name.offset,
		.arguments = layout->const_method.arguments.offset,
		.symbol_hash = layout->symbol.hash.offset,
	};
	config->thread = (__typeof__(config->thread)){
		.os_thread = layout->thread.os_thread.offset,
		.tid = layout->thread.tid.offset,
		.anchor = layout->thread.anchor.offset,
		.continuation = layout->thread.continuation.offset,
	};
	config->anchor = (__typeof__(config->anchor)){
		.sp = layout->anchor.sp.offset,
		.pc = layout->anchor.pc.offset,
		.fp = layout->anchor.fp.offset,
		.in_call_wrapper = layout->anchor.in_call_wrapper.offset,
	};
	config->bcp_slot = 8 * layout->bcp_slot;
	config->call_wrapper_slot = 8 * layout->call_wrapper_slot;
	config->continuation_entry_size = layout->continuation_entry_size;
}

// The interpreter is a row of "codelets", and those that enter a method stand together.
static void read_interpreter(const struct hotspot *jvm, struct hotspot_config *config)
{
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t queue = hotspot_read(jvm, 0, layout->interpreter);
	uint64_t start = hotspot_read(jvm, queue, layout->queue.buffer);
	config->interpreter =
		(struct address_range){start, hotspot_read(jvm, queue, layout->queue.end)};

	struct address_range *entries = &config->method_entries;
	uint64_t codelet = start;
	for (int i = 0; i < MAX_CODELETS && codelet - start < config->interpreter.size; i++) {
		char description[128];
		memory_string(hotspot_memory(jvm),
			      hotspot_read(jvm, codelet, layout->codelet.description), description,
			      sizeof(description));
		uint64_t end = codelet + hotspot_read(jvm, codelet, layout->codelet.size);
		if (text_starts_with(description, "method entry")) {
			entries->start = entries->start ?: codelet;
			entries->size = end - entries->start;
		} else if (entries->start) {
			break;
		}
		codelet = end;
	}
}

static void read_call_stub(const struct hotspot *jvm, struct hotspot_config *config)
{
	config->call_stub_return = hotspot_read(jvm, 0, hotspot_layout(jvm)->call_stub_return);
	CLEANUP(stubs_clear) struct stubs stubs = {0};
	stubs_update(&stubs, jvm);
	const struct stub *stub = stubs_find(&stubs, config->call_stub_return);
	if (stub)
		config->call_stub = (struct address_range){stub->start, stub->end - stub->start};
}

static bool seek_continuation_stubs(void *context, const struct blob *blob)
{
	static const char *const names[] = {"StubRoutines (continuation*",
					    "continuation*(stub gen)", NULL};
	if (!text_matches_any(blob->name, names))
		return !blob->is_nmethod;
	*(struct address_range *)context =
		(struct address_range){blob->code_start, blob->code_end - blob->code_start};
	return false;
}

// JDK 21 does not export JavaThread::_cont_entry, but its return barrier loads sp from there.
static uint32_t find_continuation_field(const struct hotspot *jvm, struct address_range stubs)
{
	size_t size = MIN(stubs.size, MAX_CONTINUATION_STUB_BYTES);
	CLEANUP(free) uint8_t *code = xmalloc(size + 1);
	if (!memory_read(hotspot_memory(jvm), code, size, stubs.start))
		return 0;
	for (size_t at = 0; at + 8 <= size; at++) {
		uint64_t bytes;
		memcpy(&bytes, code + at, sizeof(bytes));
#ifdef __aarch64__
		if (at % 4 == 0 && bytes >> 32 == 0x9100011f && // mov sp, x8
		    (bytes & 0xffc003ff) == 0xf9400388)		// after ldr x8, [x28, n]
			return 8 * (bytes >> 10 & 0xfff);
#else
		if ((bytes & 0xffffff) == 0xa78b49) // mov rsp, [r15+n]
			return bytes >> 24;
#endif
	}
	return 0;
}

// These stubs are generated early, into the heap that has the call stub.
static void read_continuation_stubs(const struct code_cache *cache, struct hotspot_config *config)
{
	struct code_cache early = *cache;
	early.heap_count = 1;
	for (size_t i = 0; i < cache->heap_count; i++)
		if (config->call_stub_return - cache->heaps[i].start < config->heaps[i].range.size)
			early.heaps[0] = cache->heaps[i];
	code_cache_each(&early, seek_continuation_stubs, &config->continuation_stubs);
	if (!config->thread.continuation)
		config->thread.continuation =
			find_continuation_field(cache->jvm, config->continuation_stubs);
}

// None of these is in the JVM's tables, so a new JDK can hide any of them from the search.
static void warn_of_missing(const struct hotspot *jvm, const struct hotspot_config *config)
{
	bool has_virtual = hotspot_flag(jvm, "VMContinuations") && hotspot_version(jvm) >= 21;
	const struct {
		bool missing;
		const char *what, *loss;
	} searches[] = {
		{!config->method_entries.size, "the interpreter's codelet \"method entry\"",
		 "stacks break where an interpreted method begins"},
		{!config->call_stub.size, "the list of StubCodeDescs",
		 "stubs have only the name of their group"},
		{!config->thread.slot && !config->thread.table, "the pthread key of the JavaThread",
		 "waits have no locks, and stacks break in native methods"},
		{!config->thread.marker, "the field JavaThread::_terminated",
		 "stacks of the JVM's own threads may be marked as broken"},
		{has_virtual && !config->continuation_stubs.size,
		 "the blob \"StubRoutines (continuation stubs)\"",
		 "the stacks of virtual threads break"},
		{has_virtual && !config->thread.continuation, "the field JavaThread::_cont_entry",
		 "the stacks of virtual threads break"},
	};
	// A JVM that is starting or ending lacks them all.
	if (config->starting ||
	    hotspot_read(jvm, 0, hotspot_layout(jvm)->thread_count) < THREADS_WHEN_STARTED)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(searches); i++)
		if (searches[i].missing)
			vmstructs_warn(hotspot_tables(jvm), "%s was not found, so %s",
				       searches[i].what, searches[i].loss);
}

void walk_config_read(const struct code_cache *cache, struct hotspot_config *ret)
{
	const struct hotspot *jvm = cache->jvm;
	const struct layout *layout = hotspot_layout(jvm);
	memset(ret, 0, sizeof(*ret));
	// This is read first, so that all later reads are final if it says that the JVM has
	// started.
	ret->starting = hotspot_read(jvm, 0, layout->thread_count) < THREADS_WHEN_STARTED;
	ret->collection_count =
		hotspot_read(jvm, 0, layout->java_heap) + layout->collection_count.offset;
	read_heaps(cache, ret);
	find_free_space(cache, ret);
	ret->epoch_shift = choose_epoch_shift(jvm, ret->starting);
	copy_layout(layout, ret);
	read_interpreter(jvm, ret);
	read_call_stub(jvm, ret);
	if (layout->continuation_entry_size)
		read_continuation_stubs(cache, ret);
	struct thread_slot slot = thread_slot_find(jvm);
	ret->thread.table = slot.table;
	ret->thread.slot = slot.slot;
	struct thread_marker marker = thread_marker_find(jvm);
	ret->thread.marker = marker.offset;
	ret->thread.marker_value = marker.value;
	warn_of_missing(jvm, ret);
}
