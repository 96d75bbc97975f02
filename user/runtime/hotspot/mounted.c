#include "runtime/hotspot/mounted.h"

#include "base/reader.h"
#include "base/text.h"
#include "base/unicode.h"
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/runtime.h"
#include "runtime/hotspot/virtual_object.h"
#include "runtime/hotspot/virtual_reader.h"

#define CONTINUATION "jdk/internal/vm/Continuation."

static bool has_name(const struct profile *names, uint32_t frame, const char *name)
{
	return text_equals(profile_frame_name(names, frame), name);
}

size_t carrier_depth(const struct profile *names, struct stack stack)
{
	bool has_carrier = false;
	for (size_t i = 0; i < stack.depth; i++) {
		if (has_name(names, stack.frames[i], CONTINUATION "enter") ||
		    has_name(names, stack.frames[i], MARKER_HEAP_GAP))
			return i;
		has_carrier |= has_name(names, stack.frames[i], CONTINUATION "run");
	}
	bool is_cut = stack.depth && profile_frame(names, stack.frames[0])->kind == FRAME_MARKER;
	return is_cut && !has_carrier ? 0 : stack.depth;
}

// While a thread yields, its frames are being copied to the heap, and may be in both places.
static bool is_yielding(const struct profile *names, struct stack stack)
{
	while (stack.depth--)
		if (frame_kind_is_java(profile_frame(names, stack.frames[stack.depth])->kind))
			return has_name(names, stack.frames[stack.depth], CONTINUATION "doYield");
	return false;
}

static uint32_t own_stack(struct profile *names, uint32_t id, uint32_t older_frames)
{
	struct stack stack = profile_stack(names, id), older = profile_stack(names, older_frames);
	size_t first = carrier_depth(names, stack);
	if (first == stack.depth)
		return 0;
	CLEANUP(vec_free) struct u32_vec frames = {0};
	if (has_name(names, stack.frames[first], MARKER_HEAP_GAP) && older.depth &&
	    has_name(names, older.frames[0], CONTINUATION "enter") && !is_yielding(names, stack)) {
		VEC_APPEND(&frames, older.frames, older.depth);
		first++;
	}
	VEC_APPEND(&frames, stack.frames + first, stack.depth - first);
	return profile_add_stack(names, frames.items, frames.count);
}

static uint32_t name_frames(struct java *java, const struct raw_frames *raw, struct profile *names)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	for (size_t i = raw->count; i--;)
		java_name_frame(java, &raw->items[i], names, &frames);
	return frames.count ? profile_add_stack(names, frames.items, frames.count) : 0;
}

static struct virtual_objects *prepare_objects(struct java *java)
{
	struct virtual_objects *objects = java_virtual_objects(java);
	if (objects)
		chunk_walker_refresh(&objects->walker, heap_epoch(objects->heap).number);
	return objects;
}

static struct mounted_thread decode_mounted(struct runtime *runtime, const void *data, size_t size,
					    struct profile *names)
{
	struct java *java = hotspot_runtime_java(runtime);
	struct reader reader = reader_over(data, size);
	const struct hotspot_mounted *mounted =
		(const void *)reader_bytes(&reader, sizeof(*mounted));
	const void *name =
		mounted ? reader_bytes(&reader, (mounted->name_bytes + 7ULL) & ~7ULL) : NULL;
	if (!name)
		return (struct mounted_thread){0};
	CLEANUP(free)
	char *text = unicode_decode(name, mounted->name_bytes,
				    mounted->name_coder ? UNICODE_UTF16_LE : UNICODE_LATIN1,
				    &(struct byte_vec){0});
	struct mounted_thread thread = {
		.name = profile_add_string(names, *text ? text : UNNAMED_VIRTUAL_THREAD)};

	struct virtual_objects *objects = reader_left(&reader) ? prepare_objects(java) : NULL;
	CLEANUP(vec_free) struct raw_frames frames = {0};
	for (size_t i = 0; objects && i < MAX_COPIED_CHUNKS; i++) {
		const uint64_t *words =
			(const void *)reader_bytes(&reader, mounted->chunk_bytes[i]);
		if (!words ||
		    !chunk_walk(&objects->walker, words, mounted->chunk_bytes[i] / 8, &frames))
			return thread;
	}
	thread.older_frames = name_frames(java, &frames, names);
	return thread;
}

static struct mounted_thread
read_mounted(struct runtime *runtime, const union runtime_thread *carrier, struct profile *names)
{
	struct java *java = hotspot_runtime_java(runtime);
	struct virtual_objects *objects =
		carrier->hotspot.continuation ? prepare_objects(java) : NULL;
	uint64_t object =
		objects ? virtual_object_mounted_on(objects, carrier->hotspot.address) : 0;
	if (!object)
		return (struct mounted_thread){0};
	CLEANUP(free) char *name = virtual_object_name(objects, object);
	CLEANUP(vec_free) struct raw_frames frames = {0};
	enum walk_status status =
		virtual_object_walk(objects, virtual_object_position(objects, object),
				    DEFAULT_DEPTH, &frames, &(uint32_t){0});
	return (struct mounted_thread){
		.id = virtual_object_id(objects, object),
		.name = profile_add_string(names, name),
		.older_frames = status == WALK_COMPLETE ? name_frames(java, &frames, names) : 0,
	};
}

static bool are_in_use(struct runtime *runtime)
{
	return java_has_virtual_threads(hotspot_runtime_java(runtime));
}

const struct virtual_thread_operations hotspot_virtual_threads = {
	.are_in_use = are_in_use,
	.decode_mounted = decode_mounted,
	.read_mounted = read_mounted,
	.own_stack = own_stack,
	.key_of = virtual_reader_key_of,
	.open = virtual_reader_open,
	.close = virtual_reader_close,
	.scan = virtual_reader_scan,
	.find = virtual_reader_find,
};
