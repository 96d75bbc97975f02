// Reads the metadata event: a table of strings, then a tree of elements with attributes, like XML.
#include "base/alloc.h"
#include "base/text.h"
#include "format/jfr/chunk.h"

enum {
	MAX_NESTING = 16,
	MAX_FIELDS = 1024,
	MAX_OLD_NAME_LENGTH = 128,
	// Both are far beyond what a JDK writes, and keep the types below 100 MiB.
	MAX_STRINGS = 1 << 19,
	MAX_ELEMENTS = 1 << 19,
};

static const struct {
	const char *name;
	enum jfr_slot slot;
} slots[] = {
	{"startTime", SLOT_TIME},
	{"duration", SLOT_DURATION},
	{"samplingPeriod", SLOT_DURATION},
	{"timeSpan", SLOT_DURATION},
	{"eventThread", SLOT_THREAD},
	{"sampledThread", SLOT_THREAD},
	{"stackTrace", SLOT_STACK},
	{"state", SLOT_STATE},
	{"samples", SLOT_COUNT},
	{"lostSamples", SLOT_COUNT},
	{"objectClass", SLOT_CLASS},
	{"monitorClass", SLOT_CLASS},
	{"parkedClass", SLOT_CLASS},
	{"allocationSize", SLOT_SIZE},
	{"weight", SLOT_SIZE},
	{"amount", SLOT_SIZE},
	{"tlabSize", SLOT_TLAB_SIZE},
	{"id", SLOT_ID},
	{"osThreadId", SLOT_ID},
	{"javaThreadId", SLOT_JAVA_ID},
	{"name", SLOT_NAME},
	{"javaName", SLOT_NAME},
	{"osName", SLOT_OS_NAME},
	{"value", SLOT_VALUE},
	{"truncated", SLOT_TRUNCATED},
	{"frames", SLOT_FRAMES},
	{"method", SLOT_METHOD},
	{"lineNumber", SLOT_LINE},
	{"type", SLOT_TYPE},
	{"descriptor", SLOT_DESCRIPTOR},
	{"unit", SLOT_UNIT},
	{"weighted", SLOT_WEIGHTED},
	{"size", SLOT_SIZE},
	{"host", SLOT_PLACE},
	{"path", SLOT_PLACE},
	{"address", SLOT_ADDRESS},
	{"port", SLOT_PORT},
	{"object", SLOT_OBJECT},
};

static const struct {
	const char *name;
	enum jfr_layout layout;
} primitives[] = {
	{"long", LAYOUT_NUMBER}, {"int", LAYOUT_NUMBER},    {"short", LAYOUT_NUMBER},
	{"char", LAYOUT_NUMBER}, {"boolean", LAYOUT_BYTE},  {"byte", LAYOUT_BYTE},
	{"float", LAYOUT_FLOAT}, {"double", LAYOUT_DOUBLE}, {"java.lang.String", LAYOUT_STRING},
};

struct parser {
	struct jfr_chunk *chunk;
	struct reader reader;
	struct string_vec strings;
	size_t element_count;
};

struct attributes {
	const char *name;
	uint64_t id; // of a class, or of a field's class
	bool is_constant, is_array;
};

static const char *read_string_index(struct parser *parser)
{
	uint64_t index = jfr_number(&parser->reader);
	if (index < parser->strings.count)
		return parser->strings.items[index];
	reader_fail(&parser->reader);
	return "";
}

static struct attributes read_attributes(struct parser *parser)
{
	struct attributes attributes = {.name = ""};
	for (uint64_t count = jfr_number(&parser->reader); count-- && !parser->reader.failed;) {
		const char *key = read_string_index(parser), *value = read_string_index(parser);
		if (text_equals(key, "name"))
			attributes.name = value;
		else if (text_equals(key, "id") || text_equals(key, "class"))
			attributes.id = strtoull(value, NULL, 10);
		else if (text_equals(key, "constantPool"))
			attributes.is_constant = text_equals(value, "true");
		else if (text_equals(key, "dimension"))
			attributes.is_array = !text_equals(value, "0");
	}
	return attributes;
}

// Format 1.0, which JDK 9 and 10 wrote, differs only in the names of its types.
static const char *modern_name(struct jfr_chunk *chunk, const char *name)
{
	struct span rest = {name, strnlen(name, MAX_OLD_NAME_LENGTH)};
	if (rest.length == MAX_OLD_NAME_LENGTH || (!span_take_prefix(&rest, "com.oracle.jdk.") &&
						   !span_take_prefix(&rest, "com.oracle.jfr.")))
		return name;
	CLEANUP(free) char *modern = xasprintf("jdk.%s", rest.at);
	return intern_string(&chunk->names, modern);
}

enum jfr_slot jfr_slot_of_field(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(slots); i++)
		if (text_equals(slots[i].name, name))
			return slots[i].slot;
	return SLOT_OTHER;
}

static void add_type(struct jfr_chunk *chunk, const struct attributes *attributes)
{
	struct jfr_type type = {.id = attributes->id, .name = modern_name(chunk, attributes->name)};
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
		if (text_equals(primitives[i].name, type.name))
			type.layout = primitives[i].layout;
	VEC_PUSH(&chunk->types, type);
}

static void add_field(struct jfr_type *type, const struct attributes *attributes)
{
	struct jfr_field field = {.type_id = attributes->id,
				  .is_constant = attributes->is_constant,
				  .is_array = attributes->is_array,
				  .slot = jfr_slot_of_field(attributes->name)};
	if (type->layout == LAYOUT_STRUCT)
		VEC_PUSH(&type->fields, field);
}

static void read_element(struct parser *parser, unsigned nesting)
{
	struct jfr_chunk *chunk = parser->chunk;
	const char *element = read_string_index(parser);
	struct attributes attributes = read_attributes(parser);
	if (text_equals(element, "class"))
		add_type(chunk, &attributes);
	else if (text_equals(element, "field") && chunk->types.count)
		add_field(&chunk->types.items[chunk->types.count - 1], &attributes);
	if (nesting > MAX_NESTING || ++parser->element_count > MAX_ELEMENTS)
		reader_fail(&parser->reader);
	for (uint64_t count = jfr_number(&parser->reader); count-- && !parser->reader.failed;)
		read_element(parser, nesting + 1);
}

static bool link_types(struct jfr_chunk *chunk)
{
	VEC_FOREACH(type, &chunk->types)
		map_insert(&chunk->types_by_id, type->id)->pointer = type;
	VEC_FOREACH(type, &chunk->types) {
		type->all_numbers = type->fields.count;
		VEC_FOREACH(field, &type->fields) {
			field->type = map_get(&chunk->types_by_id, field->type_id);
			if (!field->type || type->fields.count > MAX_FIELDS)
				return false;
			field->is_number =
				!field->is_array &&
				(field->is_constant || field->type->layout == LAYOUT_NUMBER);
			type->all_numbers &= field->is_number;
			type->has_stack |= field->slot == SLOT_STACK && field->is_constant;
		}
	}
	return true;
}

struct error *jfr_metadata_read(struct jfr_chunk *chunk, struct reader body)
{
	struct parser parser = {chunk, body};
	uint64_t count = jfr_number(&parser.reader);
	if (count > MAX_STRINGS)
		reader_fail(&parser.reader);
	while (count-- && !parser.reader.failed)
		VEC_PUSH(&parser.strings,
			 intern_string(&chunk->names, jfr_read_string(chunk, &parser.reader)));
	read_element(&parser, 0);
	VEC_FREE(&parser.strings);
	if (parser.reader.failed || !link_types(chunk))
		return error_create("the description of its types is damaged");
	return NULL;
}
