#include "runtime/hotspot/virtual_layout.h"

#include "runtime/hotspot/classes.h"

#define FIRST_VERSION 21

struct virtual_layout virtual_layout_read(const struct heap *heap)
{
	const struct hotspot *jvm = heap_jvm(heap);
	const struct object_fields *fields = heap_fields(heap);
	if (hotspot_version(jvm) < FIRST_VERSION || !fields->thread.current_object.exists)
		return (struct virtual_layout){0};
	uint64_t thread = class_find_well_known(heap, "java/lang/VirtualThread");
	uint64_t continuation = class_find_well_known(heap, "jdk/internal/vm/Continuation");
	uint64_t chunk = class_find_well_known(heap, "jdk/internal/vm/StackChunk");
	uint64_t string = class_find_well_known(heap, "java/lang/String");
	if (!thread || !continuation || !chunk || !string)
		return (struct virtual_layout){0};

	uint32_t length_offset = heap_array_length_offset(heap);
	struct virtual_layout layout = {
		.klass = thread,
		.chunk_klass = chunk,
		.id = heap_field_offset(heap, thread, "java/lang/Thread.tid"),
		.name = heap_field_offset(heap, thread, "java/lang/Thread.name"),
		.continuation = heap_field_offset(heap, thread, "java/lang/VirtualThread.cont"),
		.tail = heap_field_offset(heap, continuation, "jdk/internal/vm/Continuation.tail"),
		.parent = heap_field_offset(heap, chunk, "jdk/internal/vm/StackChunk.parent"),
		.sp = heap_field_offset(heap, chunk, "jdk/internal/vm/StackChunk.sp"),
		.bottom = heap_field_offset(heap, chunk, "jdk/internal/vm/StackChunk.bottom"),
		.words = hotspot_read(jvm, chunk, fields->layout_helper) & ~7U,
		.string_value = heap_field_offset(heap, string, "java/lang/String.value"),
		.string_coder = heap_field_offset(heap, string, "java/lang/String.coder"),
		.array_length = length_offset,
		// Up to JDK 22, an array's elements start at a whole word.
		.array_first_byte = hotspot_version(jvm) >= 23 ? length_offset + 4
							       : (length_offset + 4 + 7) & ~7U,
		.owner_id = fields->thread.owner_id.offset,
	};
	if (layout.id && layout.name && layout.continuation && layout.tail && layout.parent &&
	    layout.sp && layout.bottom && layout.string_value)
		return layout;
	vmstructs_warn(
		hotspot_tables(jvm),
		"the fields of VirtualThread and StackChunk are not those of JDK 21 to 25, so "
		"virtual threads show only as parts of their carriers' stacks");
	return (struct virtual_layout){0};
}
