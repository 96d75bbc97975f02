#include "format/jfr/legacy/description.h"

#include "base/text.h"
#include "base/unicode.h"

enum {
	MAX_NESTING = 8,
	// This limits the types, the structs and the fields, each on its own. A JDK has a few
	// hundred.
	MAX_ITEMS = 1 << 16,
};

// JRockit's names come second.
static const struct {
	const char *name;
	enum jfr_slot slot;
} slots[] = {
	{"sampledThread", SLOT_THREAD},
	{"thread", SLOT_THREAD},
	{"stackTrace", SLOT_STACK},
	{"stacktrace", SLOT_STACK},
	{"class", SLOT_CLASS},
	{"klass", SLOT_CLASS},
	{"allocationSize", SLOT_SIZE},
	{"size", SLOT_SIZE},
	{"tlabSize", SLOT_TLAB_SIZE},
	{"tlaSize", SLOT_TLAB_SIZE},
	{"name", SLOT_NAME},
	{"utf8", SLOT_NAME},
	{"desc", SLOT_NAME},
	{"signature", SLOT_DESCRIPTOR},
	{"truncated", SLOT_TRUNCATED},
	{"frames", SLOT_FRAMES},
	{"method", SLOT_METHOD},
	{"line", SLOT_LINE},
	{"type", SLOT_TYPE},
	{"host", SLOT_PLACE},
	{"path", SLOT_PLACE},
	{"address", SLOT_ADDRESS},
	{"port", SLOT_PORT},
	{"id", SLOT_ID},
	{"period", SLOT_DURATION},
	{"enabled", SLOT_VALUE},
};

uint64_t legacy_read_number(struct reader *reader, uint8_t kind)
{
	static const uint8_t sizes[LEGACY_UTF8] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
	if (kind >= LEGACY_UTF8)
		reader_fail(reader);
	return reader->failed ? 0 : reader_be(reader, sizes[kind]);
}

static struct reader slice_text(struct reader *reader, uint8_t kind)
{
	return reader_slice(reader,
			    kind == LEGACY_UTF8 ? reader_be(reader, 2) : 2 * reader_be(reader, 4));
}

const char *legacy_read_text(struct reader *reader, uint8_t kind, struct byte_vec *buffer)
{
	struct reader text = slice_text(reader, kind);
	return unicode_decode(text.at, reader_left(&text),
			      kind == LEGACY_UTF8 ? UNICODE_MODIFIED_UTF8 : UNICODE_UTF16_BE,
			      buffer);
}

static uint64_t read_simple(struct reader *reader, uint32_t kind)
{
	uint64_t offset = reader_offset(reader);
	if (kind != LEGACY_UTF8 && kind != LEGACY_UTF16)
		return legacy_read_number(reader, MIN(kind, UINT8_MAX));
	slice_text(reader, kind);
	return offset;
}

// Every value takes at least one byte, so a false count cannot make a loop run beyond the data.
// `ret` may be NULL.
static void read_struct(const struct legacy_description *description, uint32_t layout,
			struct reader *reader, unsigned nesting, struct legacy_record *ret)
{
	struct legacy_struct fields = description->structs.items[layout];
	if (nesting > MAX_NESTING || (nesting && !fields.count))
		reader_fail(reader);
	for (uint32_t i = 0; i < fields.count && !reader->failed; i++) {
		const struct legacy_field *field = &description->fields.items[fields.first + i];
		struct legacy_value value = {field, reader_offset(reader)};
		if (field->kind < LEGACY_ARRAY)
			value.number = read_simple(reader, field->kind);
		else if (field->kind == LEGACY_STRUCT)
			read_struct(description, field->inner, reader, nesting + 1, ret);
		bool is_array = field->kind == LEGACY_ARRAY || field->kind == LEGACY_STRUCT_ARRAY;
		for (uint64_t left = is_array ? reader_be(reader, 4) : 0;
		     left-- && !reader->failed;)
			if (field->kind == LEGACY_ARRAY)
				read_simple(reader, field->inner);
			else
				read_struct(description, field->inner, reader, nesting + 1, NULL);
		if (ret)
			ret->of[field->slot] = value;
	}
}

void legacy_read_record(const struct legacy_description *description, uint32_t layout,
			struct reader *reader, struct legacy_record *ret)
{
	read_struct(description, layout, reader, 0, ret);
}

struct parser {
	struct legacy_description *description;
	struct reader reader;
	struct byte_vec text;
	uint32_t first_struct, struct_count; // of the producer that is being read
};

static void skip_texts(struct parser *parser, uint64_t count)
{
	while (count-- && !parser->reader.failed)
		slice_text(&parser->reader, LEGACY_UTF8);
}

static const char *read_name(struct parser *parser)
{
	return intern_string(&parser->description->names,
			     legacy_read_text(&parser->reader, LEGACY_UTF8, &parser->text));
}

// Returns how many items follow. `so_far` is how many of their kind there are already.
static uint32_t read_count(struct parser *parser, size_t so_far)
{
	uint64_t count = reader_be(&parser->reader, 4);
	if (count > reader_left(&parser->reader) || so_far + count > MAX_ITEMS)
		reader_fail(&parser->reader);
	return parser->reader.failed ? 0 : count;
}

// Each producer numbers its own structs.
static uint32_t to_layout(struct parser *parser, uint32_t index)
{
	if (index >= parser->struct_count)
		reader_fail(&parser->reader);
	return parser->first_struct + index;
}

static void read_field(struct parser *parser)
{
	struct reader *reader = &parser->reader;
	struct legacy_field field = {0};
	const char *name = legacy_read_text(reader, LEGACY_UTF8, &parser->text);
	for (size_t i = 0; i < ARRAY_SIZE(slots); i++)
		if (text_equals(slots[i].name, name))
			field.slot = slots[i].slot;
	skip_texts(parser, 2); // its label and its description
	reader_u8(reader);     // whether it is a transition between threads
	field.kind = reader_u8(reader);
	field.pool = reader_be(reader, 4);
	field.inner = reader_be(reader, 4);
	reader_bytes(reader, 4);
	if (field.kind > LEGACY_STRUCT_ARRAY)
		reader_fail(reader);
	else if (field.kind >= LEGACY_STRUCT)
		field.inner = to_layout(parser, field.inner);
	VEC_PUSH(&parser->description->fields, field);
}

static void read_event_type(struct parser *parser)
{
	struct reader *reader = &parser->reader;
	struct legacy_type event = {.id = reader_be(reader, 4)};
	skip_texts(parser, 2);
	event.name = read_name(parser);
	event.has_start = reader_u8(reader);
	event.has_thread = reader_u8(reader);
	event.has_stack = reader_u8(reader);
	reader_u8(reader); // whether it is periodic
	event.layout = to_layout(parser, reader_be(reader, 4));
	reader_bytes(reader, 4);
	VEC_PUSH(&parser->description->events, event);
}

static void read_pool_type(struct parser *parser)
{
	struct reader *reader = &parser->reader;
	struct legacy_type pool = {.id = reader_be(reader, 4)};
	pool.name = read_name(parser);
	skip_texts(parser, 1);
	pool.key_kind = reader_u8(reader);
	pool.layout = to_layout(parser, reader_be(reader, 4));
	VEC_PUSH(&parser->description->pools, pool);
}

static void read_producer(struct parser *parser)
{
	struct legacy_description *description = parser->description;
	reader_bytes(&parser->reader, 4);
	skip_texts(parser, 3);			   // its name, its description and its URI
	skip_texts(parser, read_count(parser, 0)); // the relations between fields
	parser->first_struct = description->structs.count;
	parser->struct_count = read_count(parser, description->structs.count);
	for (uint32_t i = 0; i < parser->struct_count; i++) {
		struct legacy_struct fields = {description->fields.count};
		fields.count = read_count(parser, fields.first);
		for (uint32_t j = 0; j < fields.count; j++)
			read_field(parser);
		VEC_PUSH(&description->structs, fields);
	}
	for (uint32_t left = read_count(parser, description->events.count); left--;)
		read_event_type(parser);
	for (uint32_t left = read_count(parser, description->pools.count); left--;)
		read_pool_type(parser);
}

bool legacy_description_read(struct legacy_description *description, struct reader body)
{
	struct parser parser = {description, body};
	for (uint32_t left = read_count(&parser, 0); left--;)
		read_producer(&parser);
	description->start_ms = reader_be(&parser.reader, 8);
	description->end_ms = reader_be(&parser.reader, 8);
	description->start_ticks = reader_be(&parser.reader, 8);
	description->ticks_per_s = reader_be(&parser.reader, 8);
	VEC_FREE(&parser.text);
	return !parser.reader.failed;
}

void legacy_description_clear(struct legacy_description *description)
{
	VEC_FREE(&description->fields);
	VEC_FREE(&description->structs);
	VEC_FREE(&description->events);
	VEC_FREE(&description->pools);
	intern_clear(&description->names);
}
