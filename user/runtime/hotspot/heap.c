#include "runtime/hotspot/heap.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/unicode.h"
#include "symbolizer/hotspot/unsigned5.h"

#include <errno.h>

#define MAX_STRING_LENGTH 1024
#define MAX_SUPERCLASSES 64
#define MAX_FIELD_TABLE_ITEMS (1 << 16)
#define MAX_KNOWN_OFFSETS 4096
#define ACC_STATIC 8

struct heap_fields {
	struct vm_field oop_base, oop_shift, klass_base, klass_shift, thread_class;
	struct vm_field super, layout_helper, pool, field_array, field_stream;
	struct vm_field thread_object, thread_state, pending_monitor, monitor_object;
	struct vm_field buffer, buffer_start, buffer_end;
};

#define FIELD(member, names, accepts) \
	{ \
		offsetof(struct heap_fields, member), names, accepts \
	}

static const struct vm_field_spec specs[] = {
	FIELD(oop_base,
	      "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base",
	      8),
	FIELD(oop_shift,
	      "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._"
	      "shift",
	      4),
	FIELD(klass_base,
	      "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|"
	      "Universe::_narrow_klass._base",
	      8),
	FIELD(klass_shift,
	      "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|"
	      "Universe::_narrow_klass._shift",
	      4),
	FIELD(thread_class,
	      "vmClasses::_klasses[static_cast<int>(vmClassID::Thread_klass_knum)]|"
	      "SystemDictionary::_well_known_klasses[SystemDictionary::Thread_klass_knum]",
	      8),
	FIELD(super, "Klass::_super", 8),
	FIELD(layout_helper, "Klass::_layout_helper", 4),
	FIELD(pool, "InstanceKlass::_constants", 8),
	// 21 turned the array into a stream.
	FIELD(field_array, "InstanceKlass::_fields|InstanceKlass::_fieldinfo_stream", 8),
	FIELD(field_stream, "InstanceKlass::_fieldinfo_stream", 8 | VM_OPTIONAL),
	FIELD(thread_object, "JavaThread::_threadObj", 8),
	FIELD(thread_state, "JavaThread::_thread_state", 4),
	FIELD(pending_monitor,
	      "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor", 8),
	FIELD(monitor_object, "ObjectMonitor::_object", VM_ANY_SIZE),
	FIELD(buffer, "Thread::_tlab", VM_ANY_SIZE | VM_OPTIONAL),
	FIELD(buffer_start, "ThreadLocalAllocBuffer::_start", 8 | VM_OPTIONAL),
	FIELD(buffer_end, "ThreadLocalAllocBuffer::_end", 8 | VM_OPTIONAL),
};

struct heap {
	const struct hotspot *jvm;
	const struct memory *memory;
	struct heap_fields fields;
	struct heap_layout layout;
	struct map offsets; // by a hash of class and field
	struct {
		uint64_t klass, layout_helper;
		bool of_chars;
	} string_array;
};

// One entry of a class's field table.
struct declared_field {
	uint32_t name_index; // 0 for a field that the JVM added itself, and for a static one
	uint32_t offset;
};

// Up to JDK 20: six 16-bit words. Generic signatures follow the last entry, and match no name.
static struct declared_field next_in_array(struct reader *table)
{
	enum {
		INTERNAL = 0x400,
		TAG_BITS = 2
	};
	uint32_t access = reader_le(table, 2), name_index = reader_le(table, 2);
	reader_bytes(table, 4);
	uint32_t offset = reader_le(table, 4) >> TAG_BITS;
	return (struct declared_field){access & (ACC_STATIC | INTERNAL) ? 0 : name_index, offset};
}

static struct declared_field next_in_stream(struct reader *table, int bias)
{
	enum {
		INITIALIZED = 1,
		INJECTED = 2,
		GENERIC = 4,
		CONTENDED = 16
	};
	uint32_t name_index = unsigned5_read(table, bias);
	unsigned5_read(table, bias); // its signature
	uint32_t offset = unsigned5_read(table, bias), access = unsigned5_read(table, bias);
	uint32_t flags = unsigned5_read(table, bias);
	for (int n = __builtin_popcount(flags & (INITIALIZED | GENERIC | CONTENDED)); n; n--)
		unsigned5_read(table, bias);
	return (struct declared_field){access & ACC_STATIC || flags & INJECTED ? 0 : name_index,
				       offset};
}

static bool pool_has_name(const struct heap *heap, uint64_t pool, uint32_t index, const char *name)
{
	uint64_t slot = pool + hotspot_layout(heap->jvm)->pool.size + 8 * (uint64_t)index;
	// Up to JDK 10 the low bit marks a slot as a symbol.
	CLEANUP(free)
	char *text = hotspot_symbol(heap->jvm, memory_word(heap->memory, slot) & ~1ULL);
	return text && text_equals(text, name);
}

static uint32_t find_declared(const struct heap *heap, uint64_t klass, const char *name)
{
	bool is_stream = heap->fields.field_stream.exists;
	int bias = hotspot_layout(heap->jvm)->unsigned5_bias;
	uint64_t array = hotspot_read(heap->jvm, klass, heap->fields.field_array);
	size_t size = MIN(memory_integer(heap->memory, array, 4), MAX_FIELD_TABLE_ITEMS) *
		      (is_stream ? 1 : 2);
	CLEANUP(free) uint8_t *bytes = xmalloc(size + 1);
	if (!memory_read(heap->memory, bytes, size, array + 4))
		return 0;

	struct reader table = reader_over(bytes, size);
	for (int counts = is_stream ? 2 : 0; counts; counts--)
		unsigned5_read(&table, bias);
	uint64_t pool = hotspot_read(heap->jvm, klass, heap->fields.pool);
	while (reader_left(&table)) {
		struct declared_field field =
			is_stream ? next_in_stream(&table, bias) : next_in_array(&table);
		if (!table.failed && field.name_index &&
		    pool_has_name(heap, pool, field.name_index, name))
			return field.offset;
	}
	return 0;
}

// A subclass may have a field of the same name, so only the declaring class is searched.
static uint32_t find_offset(const struct heap *heap, uint64_t klass, const char *field)
{
	size_t length = strcspn(field, ".");
	for (int depth = 0; klass && depth < MAX_SUPERCLASSES; depth++) {
		CLEANUP(free) char *name = hotspot_class_name(heap->jvm, klass);
		if (!name)
			break;
		if (strncmp(name, field, length) == 0 && !name[length])
			return find_declared(heap, klass, field + length + 1);
		klass = hotspot_read(heap->jvm, klass, heap->fields.super);
	}
	return 0;
}

static struct heap_layout read_layout(const struct heap *heap)
{
	const struct hotspot *jvm = heap->jvm;
	const struct heap_fields *fields = &heap->fields;
	int64_t mark_klass_shift = 0;
	vmstructs_constant(hotspot_tables(jvm), "markWord::klass_shift", &mark_klass_shift);
	bool wide = vmstructs_flag(hotspot_tables(jvm), "UseCompressedClassPointers") &&
		    !hotspot_flag(jvm, "UseCompressedClassPointers");
	uint64_t thread_class = hotspot_read(jvm, 0, fields->thread_class);
	bool has_buffer =
		fields->buffer.exists && fields->buffer_start.exists && fields->buffer_end.exists;
	return (struct heap_layout){
		.oop_base = hotspot_read(jvm, 0, fields->oop_base),
		.klass_base = hotspot_read(jvm, 0, fields->klass_base),
		.oop_shift = hotspot_read(jvm, 0, fields->oop_shift) & 63,
		.klass_shift = hotspot_read(jvm, 0, fields->klass_shift) & 63,
		.oop_size = hotspot_flag(jvm, "UseCompressedOops") ? 4 : 8,
		.header = hotspot_flag(jvm, "UseCompactObjectHeaders") ? HEADER_COMPACT
			  : wide				       ? HEADER_WIDE
								       : HEADER_NARROW,
		.mark_klass_shift = mark_klass_shift & 63,
		// 24 removed the other ZGC, and the flag with it.
		.coloured = hotspot_flag(jvm, "UseZGC") &&
			    (hotspot_version(jvm) >= 24 || hotspot_flag(jvm, "ZGenerational")),
		.handles = hotspot_version(jvm) >= 16,
		.thread_object = fields->thread_object.offset,
		.thread_state = fields->thread_state.offset,
		.pending_monitor = fields->pending_monitor.offset,
		.monitor_object = fields->monitor_object.offset,
		.park_blocker = find_declared(heap, thread_class, "parkBlocker"),
		.layout_helper = fields->layout_helper.offset,
		.buffer_start =
			has_buffer ? fields->buffer.offset + fields->buffer_start.offset : 0,
		.buffer_end = has_buffer ? fields->buffer.offset + fields->buffer_end.offset : 0,
	};
}

struct error *heap_open(const struct hotspot *jvm, struct heap **ret)
{
	CLEANUP(heap_destroy) struct heap *heap = xcalloc(1, sizeof(*heap));
	heap->jvm = jvm;
	heap->memory = hotspot_memory(jvm);
	struct error *err =
		vmstructs_resolve(hotspot_tables(jvm), specs, ARRAY_SIZE(specs), &heap->fields);
	if (err)
		return err;
	if (!hotspot_read(jvm, 0, heap->fields.thread_class))
		return error_errno(EAGAIN, "the JVM has not loaded its first classes");
	heap->layout = read_layout(heap);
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

uint64_t heap_root(const struct heap *heap, uint64_t address)
{
	uint64_t word = memory_word(heap->memory, address);
	if (heap->layout.handles && word)
		word = memory_word(heap->memory, word);
	return heap_wide_target(&heap->layout, word);
}

uint64_t heap_klass(const struct heap *heap, uint64_t object)
{
	if (!object)
		return 0;
	const struct heap_layout *layout = &heap->layout;
	return heap_klass_in_word(layout,
				  memory_word(heap->memory, object + heap_klass_offset(layout)));
}

static uint32_t heap_offset(struct heap *heap, uint64_t object, const char *field)
{
	uint64_t klass = heap_klass(heap, object);
	if (!klass)
		return 0;
	// With the name in the key, a class that takes an unloaded one's place is looked up afresh.
	uint64_t name = hotspot_read(heap->jvm, klass, hotspot_layout(heap->jvm)->klass.name);
	uint64_t key = hash_seeded(field, strlen(field), klass ^ name << 17);
	const union map_value *known = map_find(&heap->offsets, key);
	if (known)
		return known->number;
	if (heap->offsets.count == MAX_KNOWN_OFFSETS)
		map_clear(&heap->offsets);
	uint32_t offset = find_offset(heap, klass, field);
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
	return heap_field_target(&heap->layout,
				 heap_integer(heap, object, field, heap->layout.oop_size));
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
	enum header_kind header = heap->layout.header;
	uint64_t length_offset = header == HEADER_COMPACT ? 8 : header == HEADER_NARROW ? 12 : 16;
	uint64_t helper = heap->string_array.layout_helper;
	size_t size = memory_integer(heap->memory, array + length_offset, 4) << of_chars;
	uint8_t bytes[2 * MAX_STRING_LENGTH];
	size = MIN(size, unit_size * MAX_STRING_LENGTH);
	if (!memory_read(heap->memory, bytes, size, array + heap_array_header_size(helper)))
		return NULL;
	return unicode_decode(bytes, size, unit_size == 1 ? UNICODE_LATIN1 : UNICODE_UTF16_LE,
			      &(struct byte_vec){0});
}
