// Reads the roots, classes, instances and arrays of a heap dump. Of an object it keeps the class,
// the length and the references. All other values are skipped.
#include "format/hprof/dump.h"

#include <inttypes.h>

#define ELEMENTS_PER_TAKE 4096
// This allows 65,535 fields of 8 bytes in each of a few classes.
#define MAX_INSTANCE_BYTES (4 << 20)
// The memory budget is checked after this many objects, and for each object that has more than this
// many slots.
#define OBJECTS_PER_CHECK 1024
#define UNCHECKED_SLOTS 64

enum {
	TAG_CLASS = 0x20,
	TAG_INSTANCE,
	TAG_OBJECT_ARRAY,
	TAG_PRIMITIVE_ARRAY,
};

static const struct root_record {
	uint8_t tag, more_ids, more_bytes;
	enum root_kind kind;
} root_records[] = {
	{0xff, 0, 0, ROOT_JVM},	  // unknown
	{0x01, 1, 0, ROOT_JNI},	  // a global reference of JNI
	{0x02, 0, 8, ROOT_STACK}, // a local one
	{0x03, 0, 8, ROOT_STACK}, // a Java frame
	{0x04, 0, 4, ROOT_STACK}, // a native frame
	{0x05, 0, 0, ROOT_CLASS}, // a class of the boot loader
	{0x06, 0, 4, ROOT_STACK}, // a thread's block
	{0x07, 0, 0, ROOT_JVM},	  // a monitor in use
	{0x08, 0, 8, ROOT_THREAD},
};

struct static_reference {
	uint64_t name, value;
};

static uint64_t read_id(const struct hprof_dump *dump, struct reader *record)
{
	return dump->classes.id_size == 8 ? reader_be(record, 8) : reader_be(record, 4);
}

static uint32_t read_place(const struct hprof_dump *dump, struct reader *record)
{
	return places_add(&dump->graph->places, read_id(dump, record));
}

// Drops the graph before it outgrows its budget. Returns whether the graph still exists.
static bool has_room(struct hprof_dump *dump, uint64_t slots)
{
	if (dump->graph && !graph_has_room(dump->graph, OBJECTS_PER_CHECK, slots))
		graph_destroy(TAKE(dump->graph));
	return dump->graph;
}

static void add_root(struct hprof_dump *dump, uint64_t id, enum root_kind kind)
{
	if (id && has_room(dump, 0))
		VEC_PUSH(&dump->graph->roots, {places_add(&dump->graph->places, id), kind});
}

static struct error *read_root(struct hprof_dump *dump, uint8_t tag)
{
	for (size_t i = 0; i < ARRAY_SIZE(root_records); i++) {
		const struct root_record *root = &root_records[i];
		if (root->tag != tag)
			continue;
		struct reader record =
			hprof_take(dump, (size_t)(1 + root->more_ids) * dump->classes.id_size +
						 root->more_bytes);
		add_root(dump, read_id(dump, &record), root->kind);
		return NULL;
	}
	return error_create("a record has the unknown tag 0x%02x", tag);
}

static void note_origin(struct hprof_dump *dump, uint32_t shape, struct hprof_origin origin)
{
	VEC_EXTEND(&dump->origins, shape + 1);
	dump->origins.items[shape] = origin;
}

static uint64_t take_number(struct hprof_dump *dump, size_t size)
{
	struct reader number = hprof_take(dump, size);
	return reader_be(&number, size);
}

// Reads a type and a value. Returns 0 unless the value is a reference, and sets `*ret_type` to 0 if
// the type is unknown.
static uint64_t take_value(struct hprof_dump *dump, uint8_t *ret_type)
{
	uint8_t type = take_number(dump, 1);
	unsigned size = hprof_type_size(type, dump->classes.id_size);
	*ret_type = size ? type : 0;
	uint64_t value = size ? take_number(dump, size) : 0;
	return type == HPROF_OBJECT ? value : 0;
}

// Each class is a node with a shape of its own, whose slots are the static fields. The JVM also
// writes a class's constants and its lock as static fields, with names in angle brackets.
static bool read_statics(struct hprof_dump *dump, struct hprof_class *class)
{
	CLEANUP(vec_free) VEC(struct static_reference) statics = {0};
	for (uint32_t left = take_number(dump, 2); left && !dump->is_cut; left--) {
		uint64_t name = take_number(dump, dump->classes.id_size);
		uint8_t type;
		uint64_t value = take_value(dump, &type);
		if (!type)
			return false;
		if (*hprof_classes_string(&dump->classes, name) == '<') {
			add_root(dump, value, ROOT_CLASS);
			continue;
		}
		class->static_bytes += hprof_type_size(type, 0);
		class->static_references += type == HPROF_OBJECT;
		if (value)
			VEC_PUSH(&statics, {name, value});
	}
	dump->size.objects++;
	dump->size.slots += statics.count;
	add_root(dump, class->id, ROOT_CLASS);
	if (!has_room(dump, statics.count))
		return true;
	struct graph *graph = dump->graph;
	uint32_t shape = shapes_add(&graph->shapes, "java/lang/Class");
	note_origin(dump, shape, (struct hprof_origin){class, true});
	uint32_t *slots = graph_add(graph, class->id, shape, 0, statics.count);
	VEC_FOREACH(field, &statics) {
		shapes_add_static(&graph->shapes, class->name,
				  hprof_classes_string(&dump->classes, field->name), 0);
		*slots++ = places_add(&graph->places, field->value);
	}
	return true;
}

static bool read_members(struct hprof_dump *dump, struct hprof_class *class)
{
	uint8_t type = HPROF_OBJECT;
	for (uint32_t left = take_number(dump, 2); left && type; left--) {
		take_number(dump, 2); // an index in the constant pool
		take_value(dump, &type);
	}
	if (!type || !read_statics(dump, class))
		return false;
	for (uint32_t left = take_number(dump, 2); left; left--) {
		uint64_t name = take_number(dump, dump->classes.id_size);
		type = take_number(dump, 1);
		if (!hprof_type_size(type, dump->classes.id_size))
			return false;
		VEC_PUSH(&class->fields, {name, type});
	}
	dump->classes.other_bytes += class->fields.capacity * sizeof(struct hprof_field);
	return true;
}

static struct error *read_class(struct hprof_dump *dump)
{
	struct reader record = hprof_take(dump, 7 * (size_t)dump->classes.id_size + 8);
	uint64_t id = read_id(dump, &record);
	reader_bytes(&record, 4); // a stack trace
	uint64_t super_id = read_id(dump, &record);
	// These are the class's loader, its signers and its protection domain.
	for (int i = 0; i < 3; i++)
		add_root(dump, read_id(dump, &record), ROOT_CLASS);
	struct hprof_class *class = hprof_classes_get(&dump->classes, id);
	// JDK 8 can dump a class twice.
	struct hprof_class again = {.name = class->name};
	if (class->is_dumped)
		class = &again;
	class->super_id = super_id;
	class->is_dumped = read_members(dump, class);
	VEC_FREE(&again.fields);
	return class->is_dumped ? NULL : error_create("a field has an unknown type");
}

// Returns the slots of its fields, or NULL if there is no graph.
static uint32_t *add_object(struct hprof_dump *dump, struct hprof_object object)
{
	struct hprof_class *class = object.class;
	hprof_classes_count(&dump->classes, class, object.length);
	hprof_sizes_observe(&dump->sizes, object);
	dump->size.slots += class->references;
	bool is_check_due = dump->size.objects++ % OBJECTS_PER_CHECK == 0 || !class->shape;
	if (!dump->graph || ((is_check_due || class->references > UNCHECKED_SLOTS) &&
			     !has_room(dump, class->references)))
		return NULL;
	struct graph *graph = dump->graph;
	if (!class->shape) {
		class->shape = hprof_classes_add_shape(&dump->classes, class, &graph->shapes);
		note_origin(dump, class->shape, (struct hprof_origin){class});
	}
	return graph_add(graph, object.address, class->shape, object.length,
			 graph->shapes.list.items[class->shape].field_count);
}

static struct error *read_instance(struct hprof_dump *dump)
{
	unsigned id_size = dump->classes.id_size;
	struct reader record = hprof_take(dump, 2 * id_size + 8);
	struct hprof_object object = {read_id(dump, &record)};
	reader_bytes(&record, 4);
	struct hprof_class *class = hprof_classes_get(&dump->classes, read_id(dump, &record));
	uint64_t size = reader_be(&record, 4);
	if (class->element_type || !hprof_classes_complete(&dump->classes, class))
		return error_create("an object's class has not been described");
	if (size != class->primitive_bytes + class->references * id_size ||
	    size > MAX_INSTANCE_BYTES)
		return error_create("an object's fields do not match its class");
	record = hprof_take(dump, size);
	if (record.failed)
		return NULL;
	object.class = class;
	if (class->length_field) {
		reader_seek(&record, class->length_field - 1);
		object.length = reader_be(&record, 4);
	}
	uint32_t *slots = add_object(dump, object);
	if (!slots)
		return NULL;
	const struct shapes *shapes = &dump->graph->shapes;
	const struct shape *shape = &shapes->list.items[class->shape];
	for (uint32_t i = 0; i < shape->field_count; i++) {
		reader_seek(&record, shapes_field(shapes, shape, i)->offset);
		slots[i] = read_place(dump, &record);
	}
	return NULL;
}

// The elements are added as they are read, so a false length cannot cause a large allocation.
static void read_elements(struct hprof_dump *dump, uint32_t length)
{
	for (uint32_t left = length, part; left && !dump->is_cut; left -= part) {
		part = MIN(left, ELEMENTS_PER_TAKE);
		struct reader elements = hprof_take(dump, (size_t)part * dump->classes.id_size);
		dump->size.slots += part;
		if (!dump->graph || (part > UNCHECKED_SLOTS && !has_room(dump, part)))
			continue;
		while (reader_left(&elements))
			VEC_PUSH(&dump->graph->slots, read_place(dump, &elements));
	}
}

static struct error *read_array(struct hprof_dump *dump, bool of_objects, uint64_t end)
{
	unsigned id_size = dump->classes.id_size;
	struct reader record = hprof_take(dump, id_size + 8 + (of_objects ? id_size : 1));
	struct hprof_object object = {read_id(dump, &record)};
	reader_bytes(&record, 4);
	object.length = reader_be(&record, 4);
	object.class = of_objects
			       ? hprof_classes_get(&dump->classes, read_id(dump, &record))
			       : hprof_classes_primitive_array(&dump->classes, reader_u8(&record));
	if (!object.class || *object.class->name != '[' ||
	    (!object.class->element_type && object.class->objects))
		return error_create("an array's class is not an array class");
	if (of_objects)
		object.class->element_type = HPROF_OBJECT;
	uint64_t size =
		(uint64_t)object.length * hprof_type_size(object.class->element_type, id_size);
	if (object.length > INT32_MAX || hprof_offset(dump) + size > end)
		return error_create("an array is longer than its segment");
	add_object(dump, object);
	if (of_objects)
		read_elements(dump, object.length);
	else
		hprof_skip(dump, size);
	return NULL;
}

struct error *hprof_read_objects(struct hprof_dump *dump, uint64_t end)
{
	for (uint64_t offset; (offset = hprof_offset(dump)) < end && !dump->is_cut;) {
		uint8_t tag = take_number(dump, 1);
		struct error *err = tag == TAG_INSTANCE		 ? read_instance(dump)
				    : tag == TAG_PRIMITIVE_ARRAY ? read_array(dump, false, end)
				    : tag == TAG_OBJECT_ARRAY	 ? read_array(dump, true, end)
				    : tag == TAG_CLASS		 ? read_class(dump)
								 : read_root(dump, tag);
		// In a dump that is cut off, the missing bytes read as zeros, so an error there is
		// not damage.
		if (err && !dump->is_cut)
			return error_wrap(err, "it is damaged at byte %" PRIu64, offset);
		error_destroy(err);
	}
	return NULL;
}
