#include "runtime/hotspot/heap.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/unicode.h"
#include "runtime/hotspot/fields.h"
#include "runtime/hotspot/zgc.h"

#include <errno.h>

#define MAX_STRING_LENGTH 1024
#define MAX_SUPERCLASSES 64
#define MAX_KNOWN_OFFSETS 4096

static __u64 heap_word(const void *memory, __u64 address)
{
	return memory_word(memory, address);
}

#include "bpf/abi/barrier.h"

struct heap {
	const struct hotspot *jvm;
	const struct memory *memory;
	struct object_fields fields;
	struct heap_layout layout;
	struct map offsets; // by a hash of class and field
	struct {
		uint64_t klass, layout_helper;
		bool of_chars;
	} string_array;
};

static uint32_t find_declared(const struct heap *heap, uint64_t klass, const char *name,
			      bool is_static)
{
	CLEANUP(vec_free) struct declared_field_vec fields = {0};
	fields_read(heap->jvm, &heap->fields, klass, &fields);
	VEC_FOREACH(field, &fields) {
		CLEANUP(free)
		char *text = field->is_static == is_static ? field_name(heap->jvm, field) : NULL;
		if (text && text_equals(text, name))
			return field->offset;
	}
	return 0;
}

uint32_t heap_declared_offset(const struct heap *heap, uint64_t klass, const char *name)
{
	return find_declared(heap, klass, name, false);
}

// Returns the class itself or one of its superclasses, whose name is the first `length` bytes, or
// 0.
static uint64_t find_superclass(const struct heap *heap, uint64_t klass, const char *wanted,
				size_t length)
{
	for (int depth = 0; klass && depth < MAX_SUPERCLASSES; depth++) {
		CLEANUP(free) char *name = hotspot_class_name(heap->jvm, klass);
		if (!name)
			break;
		if (strncmp(name, wanted, length) == 0 && !name[length])
			return klass;
		klass = hotspot_read(heap->jvm, klass, heap->fields.super);
	}
	return 0;
}

bool heap_is_instance(const struct heap *heap, uint64_t object, const char *class_name)
{
	return find_superclass(heap, heap_klass(heap, object), class_name, strlen(class_name));
}

// A subclass may have a field of the same name, so only the declaring class is searched.
uint32_t heap_field_offset(const struct heap *heap, uint64_t klass, const char *field)
{
	size_t length = strcspn(field, ".");
	uint64_t owner = find_superclass(heap, klass, field, length);
	return owner ? heap_declared_offset(heap, owner, field + length + 1) : 0;
}

static struct error *read_header_kind(const struct hotspot *jvm, struct heap_layout *layout)
{
	const struct vmstructs *tables = hotspot_tables(jvm);
	bool wide = vmstructs_flag(tables, "UseCompressedClassPointers") &&
		    !hotspot_flag(jvm, "UseCompressedClassPointers");
	layout->header = hotspot_flag(jvm, "UseCompactObjectHeaders") ? HEADER_COMPACT
			 : wide					      ? HEADER_WIDE
								      : HEADER_NARROW;
	int64_t shift = 0;
	if (layout->header == HEADER_COMPACT &&
	    !vmstructs_constant(tables, "markWord::klass_shift", &shift))
		return error_create("its VMStructs table lacks the constant markWord::klass_shift");
	layout->mark_klass_shift = shift & 63;
	return NULL;
}

static struct error *read_collector(const struct heap *heap, struct heap_layout *layout)
{
	const struct hotspot *jvm = heap->jvm;
	const struct object_fields *fields = &heap->fields;
	if (hotspot_flag(jvm, "UseZGC"))
		return zgc_layout_read(jvm, &layout->zgc);
	uint64_t collector = hotspot_read(jvm, 0, hotspot_layout(jvm)->java_heap);
	layout->in_pause = fields->in_pause.exists ? collector + fields->in_pause.offset : 0;
	// Under Shenandoah, Java code goes on writing to the new copy. With compact headers, the
	// new address takes the place of the class.
	if (hotspot_flag(jvm, "UseShenandoahGC") || layout->header == HEADER_COMPACT) {
		uint64_t reserved = collector + fields->reserved.offset;
		layout->forwarded_start = hotspot_read(jvm, reserved, fields->region_start);
		layout->forwarded_size = 8 * hotspot_read(jvm, reserved, fields->region_words);
	}
	return NULL;
}

static uint32_t find_thread_field(const struct heap *heap, const char *name, const char *loss)
{
	uint32_t offset = find_declared(heap, hotspot_read(heap->jvm, 0, heap->fields.thread_class),
					name, false);
	if (!offset)
		vmstructs_warn(hotspot_tables(heap->jvm),
			       "the field java.lang.Thread.%s was not found, so %s", name, loss);
	return offset;
}

static struct error *read_layout(const struct heap *heap, struct heap_layout *ret)
{
	static const char *const flags[] = {"UseCompressedOops", "ObjectAlignmentInBytes"};
	const struct hotspot *jvm = heap->jvm;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (!vmstructs_flag(hotspot_tables(jvm), flags[i]))
			return error_create("it has no flag %s", flags[i]);
	const struct object_fields *fields = &heap->fields;
	const __typeof__(fields->thread) *thread = &fields->thread;
	bool has_buffer =
		thread->buffer.exists && thread->buffer_start.exists && thread->buffer_end.exists;
	*ret = (struct heap_layout){
		.oop_base = hotspot_read(jvm, 0, fields->oop_base),
		.klass_base = hotspot_read(jvm, 0, fields->klass_base),
		.oop_shift = hotspot_read(jvm, 0, fields->oop_shift) & 63,
		.klass_shift = hotspot_read(jvm, 0, fields->klass_shift) & 63,
		.oop_size = hotspot_flag(jvm, "UseCompressedOops") ? 4 : 8,
		.alignment_shift =
			__builtin_ctz(hotspot_number_flag(jvm, "ObjectAlignmentInBytes") ?: 8),
		.handles = fields->handles,
		.thread_object = thread->object.offset,
		.current_thread = thread->current_object.exists ? thread->current_object.offset
								: thread->object.offset,
		.thread_state = thread->state.offset,
		.pending_monitor = thread->pending_monitor.offset,
		.monitor_object = fields->monitor.object.offset,
		.park_blocker =
			find_thread_field(heap, "parkBlocker", "only monitors count as locks"),
		.layout_helper = fields->layout_helper.offset,
		.buffer_start =
			has_buffer ? thread->buffer.offset + thread->buffer_start.offset : 0,
		.buffer_end = has_buffer ? thread->buffer.offset + thread->buffer_end.offset : 0,
	};
	find_thread_field(heap, "name", "threads have the kernel's names");
	find_thread_field(heap, "eetop", "the owners of locks are not linked to their stacks");
	return read_header_kind(jvm, ret) ?: read_collector(heap, ret);
}

struct error *heap_open(const struct hotspot *jvm, struct heap **ret)
{
	CLEANUP(heap_destroy) struct heap *heap = xcalloc(1, sizeof(*heap));
	heap->jvm = jvm;
	heap->memory = hotspot_memory(jvm);
	struct error *err =
		object_fields_read(hotspot_tables(jvm), hotspot_version(jvm), &heap->fields);
	if (!err && !hotspot_read(jvm, 0, heap->fields.thread_class))
		return error_errno(EAGAIN, "the JVM has not loaded its first classes");
	err = err ?: read_layout(heap, &heap->layout);
	if (err) {
		vmstructs_warn(hotspot_tables(jvm),
			       "%s, so the classes of locks and exceptions and the whole names of "
			       "threads are unknown",
			       err->message);
		return err;
	}
	*ret = TAKE(heap);
	return NULL;
}

void heap_destroy(struct heap *heap)
{
	if (!heap)
		return;
	map_clear(&heap->offsets);
	free(heap);
}

const struct hotspot *heap_jvm(const struct heap *heap)
{
	return heap->jvm;
}

const struct heap_layout *heap_layout(const struct heap *heap)
{
	return &heap->layout;
}

const struct object_fields *heap_fields(const struct heap *heap)
{
	return &heap->fields;
}

uint64_t heap_root(const struct heap *heap, uint64_t address)
{
	uint64_t word = memory_word(heap->memory, address);
	if (heap->layout.handles && word)
		word = memory_word(heap->memory, word);
	return heap_load(heap->memory, &heap->layout, word, 8);
}

uint64_t heap_follow(const struct heap *heap, uint64_t reference, size_t size)
{
	return heap_load(heap->memory, &heap->layout, reference, size);
}

size_t heap_thread_reference(const struct heap *heap, uint64_t reference,
			     uint64_t ret[MAX_REFERENCE_CANDIDATES])
{
	const struct zgc_layout *zgc = &heap->layout.zgc;
	if (!zgc->generational) {
		ret[0] = heap_load(heap->memory, &heap->layout, reference, 8);
		return 1;
	}
	// Such a reference has no colour to say whether it is stale, and in which generation.
	ret[0] = reference;
	for (size_t i = 0; i < ARRAY_SIZE(zgc->maps); i++) {
		uint64_t forwarding = zgc_forwarding(heap->memory, zgc, zgc->maps[i], reference);
		ret[1 + i] = zgc_forward(heap->memory, &heap->layout, forwarding, reference);
	}
	return 1 + ARRAY_SIZE(zgc->maps);
}

bool heap_thread_refers_to(const struct heap *heap, uint64_t reference, uint64_t object)
{
	const struct zgc_layout *zgc = &heap->layout.zgc;
	uint64_t mask = zgc->bad_mask && !zgc->generational ? zgc->offset_mask : UINT64_MAX;
	uint64_t candidates[MAX_REFERENCE_CANDIDATES];
	for (size_t i = heap_thread_reference(heap, reference, candidates); i--;)
		if (!((candidates[i] ^ object) & mask))
			return true;
	return false;
}

struct heap_epoch heap_epoch(const struct heap *heap)
{
	const struct layout *layout = hotspot_layout(heap->jvm);
	uint64_t collector = hotspot_read(heap->jvm, 0, layout->java_heap);
	uint64_t in_pause = heap->layout.in_pause, colours = heap->layout.zgc.bad_mask;
	return (struct heap_epoch){
		.in_pause = in_pause && memory_integer(heap->memory, in_pause, 1),
		.number = hotspot_read(heap->jvm, collector, layout->collection_count) +
			  (colours ? memory_word(heap->memory, colours) << 16 : 0),
	};
}

uint64_t heap_klass(const struct heap *heap, uint64_t object)
{
	if (!object)
		return 0;
	const struct heap_layout *layout = &heap->layout;
	if (layout->header == HEADER_COMPACT)
		object = heap_follow_mark(heap->memory, layout, object);
	return heap_klass_in_word(layout,
				  memory_word(heap->memory, object + heap_klass_offset(layout)));
}

uint32_t heap_offset(struct heap *heap, uint64_t object, const char *field)
{
	uint64_t klass = heap_klass(heap, object);
	if (!klass)
		return 0;
	// With the name in the key, a class that takes an unloaded class's place is looked up
	// afresh.
	uint64_t name = hotspot_read(heap->jvm, klass, hotspot_layout(heap->jvm)->klass.name);
	uint64_t key = hash_seeded(field, strlen(field), klass ^ name << 17);
	const union map_value *known = map_find(&heap->offsets, key);
	if (known)
		return known->number;
	if (heap->offsets.count == MAX_KNOWN_OFFSETS)
		map_clear(&heap->offsets);
	uint32_t offset = heap_field_offset(heap, klass, field);
	map_insert(&heap->offsets, key)->number = offset;
	return offset;
}

uint64_t heap_integer(struct heap *heap, uint64_t object, const char *field, size_t size)
{
	uint32_t offset = heap_offset(heap, object, field);
	return offset ? memory_integer(heap->memory, object + offset, size) : 0;
}

uint64_t heap_reference(struct heap *heap, uint64_t object, const char *field)
{
	uint32_t size = heap->layout.oop_size;
	return heap_load(heap->memory, &heap->layout, heap_integer(heap, object, field, size),
			 size);
}

uint64_t heap_reference_at(const struct heap *heap, uint64_t address)
{
	uint32_t size = heap->layout.oop_size;
	return heap_load(heap->memory, &heap->layout, memory_integer(heap->memory, address, size),
			 size);
}

struct static_field heap_find_static(const struct heap *heap, uint64_t klass, const char *name)
{
	bool can_read = klass && heap->fields.mirror.exists;
	return (struct static_field){klass, can_read ? find_declared(heap, klass, name, true) : 0};
}

// Static fields lie in the class's java.lang.Class, which is behind a handle from JDK 10 on.
uint64_t heap_static_integer(const struct heap *heap, struct static_field field, size_t size)
{
	uint64_t word =
		field.offset ? hotspot_read(heap->jvm, field.klass, heap->fields.mirror) : 0;
	if (word && hotspot_version(heap->jvm) >= 10)
		word = memory_word(heap->memory, word);
	uint64_t mirror = heap_load(heap->memory, &heap->layout, word, 8);
	return mirror ? memory_integer(heap->memory, mirror + field.offset, size) : 0;
}

uint64_t heap_static_reference(const struct heap *heap, struct static_field field)
{
	uint32_t size = heap->layout.oop_size;
	return heap_load(heap->memory, &heap->layout, heap_static_integer(heap, field, size), size);
}

uint32_t heap_array_length_offset(const struct heap *heap)
{
	enum header_kind header = heap->layout.header;
	return header == HEADER_COMPACT ? 8 : header == HEADER_NARROW ? 12 : 16;
}

struct heap_array heap_array(const struct heap *heap, uint64_t array)
{
	const uint32_t tag_shift = 30, tag_of_references = 2;
	uint64_t klass = heap_klass(heap, array);
	uint32_t helper = klass ? hotspot_read(heap->jvm, klass, heap->fields.layout_helper) : 0;
	if (helper >> tag_shift != tag_of_references)
		return (struct heap_array){0};
	return (struct heap_array){
		array + heap_array_header_size(helper),
		memory_integer(heap->memory, array + heap_array_length_offset(heap), 4),
	};
}

uint64_t heap_element(const struct heap *heap, struct heap_array array, uint32_t index)
{
	uint64_t address = array.elements + (uint64_t)index * heap->layout.oop_size;
	return index < array.length ? heap_reference_at(heap, address) : 0;
}

// All strings of a JVM have the same class of array, and that is never unloaded.
static bool learn_string_array(struct heap *heap, uint64_t klass)
{
	if (klass && klass == heap->string_array.klass)
		return true;
	CLEANUP(free) char *type = hotspot_class_name(heap->jvm, klass);
	if (!type || (!text_equals(type, "[C") && !text_equals(type, "[B")))
		return false;
	heap->string_array.klass = klass;
	heap->string_array.layout_helper =
		hotspot_read(heap->jvm, klass, heap->fields.layout_helper);
	heap->string_array.of_chars = text_equals(type, "[C"); // JDK 8
	return true;
}

char *heap_string(struct heap *heap, uint64_t string)
{
	uint64_t array = heap_reference(heap, string, "java/lang/String.value");
	if (!learn_string_array(heap, heap_klass(heap, array)))
		return NULL;
	bool of_chars = heap->string_array.of_chars;
	size_t unit_size =
		of_chars || heap_integer(heap, string, "java/lang/String.coder", 1) ? 2 : 1;

	// The length ends the header, whose size the array's class gives.
	uint64_t length_offset = heap_array_length_offset(heap);
	uint64_t helper = heap->string_array.layout_helper;
	size_t size = memory_integer(heap->memory, array + length_offset, 4) << of_chars;
	uint8_t bytes[2 * MAX_STRING_LENGTH];
	size = MIN(size, unit_size * MAX_STRING_LENGTH);
	if (!memory_read(heap->memory, bytes, size, array + heap_array_header_size(helper)))
		return NULL;
	return unicode_decode(bytes, size, unit_size == 1 ? UNICODE_LATIN1 : UNICODE_UTF16_LE,
			      &(struct byte_vec){0});
}
