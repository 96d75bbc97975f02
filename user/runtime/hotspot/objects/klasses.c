#include "runtime/hotspot/objects/klasses.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/hotspot/fields.h"
#include "runtime/hotspot/subclasses.h"

#define MAX_CLASSES (1 << 21)
#define MAX_REJECTED (1 << 16)
#define MAX_KLASS_BYTES 512
#define MIN_OBJECT_SIZE 8

#define KLASSES_FIELD(member, ...) \
	{ \
		offsetof(struct klasses, member), __VA_ARGS__ \
	}

static const struct vm_field_spec specs[] = {
	KLASSES_FIELD(first_super, "Klass::_primary_supers[0]", 8),
	KLASSES_FIELD(own_check, "Klass::_super_check_offset", 4),
	KLASSES_FIELD(super_cache, "Klass::_secondary_super_cache", 8),
};

// The start of a Klass.
struct copy {
	uint8_t bytes[MAX_KLASS_BYTES];
	size_t size;
};

static uint64_t word_in(const struct copy *copy, uint64_t offset, size_t size)
{
	uint64_t word = 0;
	if (offset <= copy->size - sizeof(word))
		memcpy(&word, copy->bytes + offset, size);
	return word;
}

// Every class has Object as its first supertype, and says where in that array it is itself. An
// interface, or a class too deep for the array, points to the cache of other supertypes instead.
static bool read_klass(const struct klasses *klasses, uint64_t address, struct copy *ret)
{
	const struct object_fields *fields = heap_fields(klasses->heap);
	ret->size = MAX(MAX(fields->sibling.offset, fields->subclass.offset),
			MAX(fields->mirror.offset, fields->super.offset)) +
		    8;
	if (!address || address % 8 || ret->size > MAX_KLASS_BYTES ||
	    !memory_read(hotspot_memory(heap_jvm(klasses->heap)), ret->bytes, ret->size, address))
		return false;
	uint64_t own = word_in(ret, klasses->own_check.offset, 4);
	return word_in(ret, klasses->first_super.offset, 8) == klasses->object &&
	       (own == klasses->super_cache.offset || word_in(ret, own, 8) == address);
}

static struct klass *add_klass(struct klasses *klasses, uint64_t address, const struct copy *copy)
{
	const struct object_fields *fields = heap_fields(klasses->heap);
	// The mirror is behind a handle from JDK 10 on.
	bool has_handle = hotspot_version(heap_jvm(klasses->heap)) >= 10;
	struct klass klass = {
		.address = address,
		.super = word_in(copy, fields->super.offset, 8),
		.mirror = has_handle ? word_in(copy, fields->mirror.offset, 8)
				     : address + fields->mirror.offset,
		.index = klasses->list.count,
		.layout_helper = word_in(copy, fields->layout_helper.offset, 4),
	};
	return map_insert(&klasses->by_address, address)->pointer =
		       VEC_PUSH(&klasses->list, xmemdup(&klass, sizeof(klass)));
}

static void list_hierarchy(struct klasses *klasses)
{
	const struct object_fields *fields = heap_fields(klasses->heap);
	CLEANUP(vec_free) struct u64_vec waiting = {0};
	VEC_PUSH(&waiting, klasses->object);
	while (waiting.count && klasses->list.count < MAX_CLASSES) {
		uint64_t address = waiting.items[--waiting.count];
		struct copy copy;
		if (map_find(&klasses->by_address, address) || !read_klass(klasses, address, &copy))
			continue;
		add_klass(klasses, address, &copy);
		VEC_PUSH(&waiting, word_in(&copy, fields->sibling.offset, 8));
		VEC_PUSH(&waiting, word_in(&copy, fields->subclass.offset, 8));
	}
}

struct error *klasses_create(struct heap *heap, struct klasses **ret)
{
	const struct object_fields *fields = heap_fields(heap);
	CLEANUP(klasses_destroy) struct klasses *klasses = xcalloc(1, sizeof(*klasses));
	klasses->heap = heap;
	klasses->object = subclasses_root(heap);
	struct error *err = vmstructs_resolve(hotspot_tables(heap_jvm(heap)), specs,
					      ARRAY_SIZE(specs), klasses);
	if (err)
		return err;
	if (fields->subclass.exists && fields->sibling.exists && fields->mirror.exists)
		list_hierarchy(klasses);
	if (!klasses->list.count)
		return error_create("its classes cannot be listed");
	*ret = TAKE(klasses);
	return NULL;
}

void klasses_destroy(struct klasses *klasses)
{
	if (!klasses)
		return;
	VEC_FOREACH(klass, &klasses->list) {
		VEC_FOREACH(field, &(*klass)->fields)
			free(field->name);
		VEC_FREE(&(*klass)->fields);
		free((*klass)->name);
		free(*klass);
	}
	VEC_FREE(&klasses->list);
	map_clear(&klasses->by_address);
	free(klasses);
}

static bool prepare(const struct klasses *klasses, struct klass *klass)
{
	const struct hotspot *jvm = heap_jvm(klasses->heap);
	const uint32_t tag_shift = 30, tag_of_references = 2;
	CLEANUP(free) char *name = hotspot_class_name(jvm, klass->address);
	bool is_array = (int32_t)klass->layout_helper < 0;
	uint64_t least_size =
		is_array ? heap_array_header_size(klass->layout_helper) : klass->layout_helper;
	if (!name || is_array != (*name == '[') || least_size < MIN_OBJECT_SIZE)
		return false;
	if (is_array) {
		klass->kind = klass->layout_helper >> tag_shift == tag_of_references
				      ? KLASS_REFERENCE_ARRAY
				      : KLASS_PRIMITIVE_ARRAY;
	} else if (text_equals(name, "java/lang/Class")) {
		klass->kind = KLASS_MIRROR;
		klass->size_field = hotspot_read(
			jvm, 0,
			vmstructs_field(hotspot_tables(jvm), "java_lang_Class::_oop_size_offset"));
	} else if (text_equals(name, "jdk/internal/vm/StackChunk")) {
		klass->kind = KLASS_CHUNK;
		klass->size_field = heap_declared_offset(klasses->heap, klass->address, "size");
	}
	klass->name = TAKE(name);
	return true;
}

struct klass *klasses_look_up(struct klasses *klasses, uint64_t address, bool may_read)
{
	const union map_value *known = address ? map_find(&klasses->by_address, address) : NULL;
	struct klass *klass = known ? known->pointer : NULL;
	struct copy copy;
	if (!known && may_read && klasses->list.count < MAX_CLASSES) {
		if (read_klass(klasses, address, &copy))
			klass = add_klass(klasses, address, &copy);
		else if (klasses->by_address.count < klasses->list.count + MAX_REJECTED)
			map_insert(&klasses->by_address, address);
	}
	if (!klass || (!klass->name && !prepare(klasses, klass)))
		return NULL;
	return *klasses_cache_slot(klasses, address) = klass;
}

// The fields that the JVM injects are left out, as they are from a heap dump.
void klasses_read_fields(const struct klasses *klasses, struct klass *klass)
{
	if (klass->has_fields || (int32_t)klass->layout_helper < 0)
		return;
	klass->has_fields = true;
	const struct hotspot *jvm = heap_jvm(klasses->heap);
	CLEANUP(vec_free) struct declared_field_vec declared = {0};
	fields_read(jvm, heap_fields(klasses->heap), klass->address, &declared);
	VEC_FOREACH(field, &declared) {
		if (field->is_injected)
			continue;
		char type = field_type(jvm, field);
		// The class has been unloaded, and the rest is no table of fields.
		if (!type)
			break;
		char *name = type == 'L' || type == '[' ? field_name(jvm, field) : NULL;
		if (name)
			VEC_PUSH(&klass->fields, {name, field->offset, field->is_static});
	}
}
