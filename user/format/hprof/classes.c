#include "format/hprof/classes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/unicode.h"

#define MAX_SUPERCLASSES 256
#define MAP_SLOT_MEMORY 32
#define UNNAMED "unnamed"

void hprof_classes_clear(struct hprof_classes *classes)
{
	VEC_FOREACH(class, &classes->list) {
		VEC_FREE(&(*class)->fields);
		free((*class)->length_counts);
		free(*class);
	}
	VEC_FREE(&classes->list);
	map_clear(&classes->strings);
	map_clear(&classes->by_id);
	intern_clear(&classes->texts);
}

size_t hprof_classes_memory(const struct hprof_classes *classes)
{
	return (classes->strings.capacity + classes->by_id.capacity) * MAP_SLOT_MEMORY +
	       intern_memory(&classes->texts) + classes->list.count * sizeof(struct hprof_class) +
	       classes->other_bytes;
}

unsigned hprof_type_size(uint8_t type, unsigned id_size)
{
	static const uint8_t sizes[] = {[HPROF_BOOLEAN] = 1, 2, 4, 8, 1, 2, 4, 8};
	return type == HPROF_OBJECT ? id_size : type < ARRAY_SIZE(sizes) ? sizes[type] : 0;
}

void hprof_classes_add_string(struct hprof_classes *classes, uint64_t id, const void *text,
			      size_t size)
{
	CLEANUP(vec_free) struct byte_vec decoded = {0};
	const char *kept = intern_string(
		&classes->texts, unicode_decode(text, size, UNICODE_MODIFIED_UTF8, &decoded));
	map_insert(&classes->strings, id)->pointer = (void *)kept;
}

const char *hprof_classes_string(const struct hprof_classes *classes, uint64_t id)
{
	const char *text = map_get(&classes->strings, id);
	return text && *text ? text : UNNAMED;
}

static struct hprof_class *add_class(struct hprof_classes *classes, uint64_t id)
{
	struct hprof_class class = {id, .name = UNNAMED};
	return VEC_PUSH(&classes->list, xmemdup(&class, sizeof(class)));
}

struct hprof_class *hprof_classes_get(struct hprof_classes *classes, uint64_t id)
{
	struct hprof_class **recent = &classes->recent[(id >> 3) % ARRAY_SIZE(classes->recent)];
	if (*recent && (*recent)->id == id)
		return *recent;
	union map_value *entry = map_insert(&classes->by_id, id);
	if (!entry->pointer)
		entry->pointer = add_class(classes, id);
	return *recent = entry->pointer;
}

struct hprof_class *hprof_classes_primitive_array(struct hprof_classes *classes, uint8_t type)
{
	static const char *const names[] = {"[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"};
	if (type < HPROF_BOOLEAN || type > HPROF_LONG)
		return NULL;
	struct hprof_class **class = &classes->primitive_arrays[type];
	if (!*class) {
		*class = add_class(classes, 0);
		(*class)->name = names[type - HPROF_BOOLEAN];
		(*class)->element_type = type;
	}
	return *class;
}

static const struct hprof_class *superclass(const struct hprof_classes *classes,
					    const struct hprof_class *class)
{
	return class->super_id ? map_get(&classes->by_id, class->super_id) : NULL;
}

bool hprof_classes_complete(const struct hprof_classes *classes, struct hprof_class *class)
{
	if (class->is_complete)
		return true;
	bool is_chunk = text_equals(class->name, "jdk/internal/vm/StackChunk");
	class->primitive_bytes = class->references = 0;
	const struct hprof_class *ancestor = class;
	for (int depth = 0; ancestor && ancestor->is_dumped && depth < MAX_SUPERCLASSES; depth++) {
		VEC_FOREACH(field, &ancestor->fields) {
			if (is_chunk && field->type == HPROF_INT &&
			    text_equals(hprof_classes_string(classes, field->name), "size"))
				class->length_field = class->primitive_bytes +
						      class->references * classes->id_size + 1;
			class->references += field->type == HPROF_OBJECT;
			class->primitive_bytes += hprof_type_size(field->type, 0);
		}
		if (!ancestor->super_id)
			return class->is_complete = true;
		ancestor = superclass(classes, ancestor);
	}
	return false;
}

void hprof_classes_count(struct hprof_classes *classes, struct hprof_class *class, uint32_t length)
{
	class->objects++;
	if (!class->element_type && !class->length_field)
		return;
	if (!class->length_counts) {
		class->length_counts = xcalloc(HPROF_LENGTH_CLASSES, sizeof(uint64_t));
		classes->other_bytes += HPROF_LENGTH_CLASSES * sizeof(uint64_t);
	}
	class->elements += length;
	class->length_counts[length % HPROF_LENGTH_CLASSES]++;
}

// An instance's record has the fields of its own class first, and then those of each superclass.
uint32_t hprof_classes_add_shape(const struct hprof_classes *classes,
				 const struct hprof_class *class, struct shapes *shapes)
{
	uint32_t shape = shapes_add(shapes, class->name), offset = 0;
	for (class = class->element_type ? NULL : class; class;
	     class = superclass(classes, class)) {
		shapes_add_ancestor(shapes, class->name);
		VEC_FOREACH(field, &class->fields) {
			if (field->type == HPROF_OBJECT)
				shapes_add_field(shapes, class->name,
						 hprof_classes_string(classes, field->name),
						 offset);
			offset += hprof_type_size(field->type, classes->id_size);
		}
	}
	return shape;
}
