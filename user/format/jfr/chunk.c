#include "format/jfr/chunk.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/unicode.h"

enum {
	MAX_NESTING = 16
};

static void skip_string(struct reader *reader)
{
	enum jfr_string_encoding encoding = reader_u8(reader);
	uint64_t length = encoding > JFR_STRING_EMPTY ? jfr_number(reader) : 0;
	if (encoding == JFR_STRING_UTF8 || encoding == JFR_STRING_LATIN1)
		reader_bytes(reader, length);
	else if (encoding > JFR_STRING_LATIN1)
		reader_fail(reader);
	else if (encoding == JFR_STRING_UTF16)
		jfr_skip_numbers(reader, length);
}

static uint64_t read_field(struct reader *reader, const struct jfr_field *field, unsigned nesting);

// Every value takes at least one byte, so a false count cannot make a loop run beyond the data.
static uint64_t read_value(struct reader *reader, const struct jfr_type *type, unsigned nesting)
{
	uint64_t offset = reader_offset(reader);
	switch (type->layout) {
	case LAYOUT_NUMBER:
		return jfr_number(reader);
	case LAYOUT_BYTE:
		return reader_u8(reader);
	case LAYOUT_FLOAT:
		return reader_be(reader, 4);
	case LAYOUT_DOUBLE:
		return reader_be(reader, 8);
	case LAYOUT_STRING:
		skip_string(reader);
		break;
	case LAYOUT_STRUCT:
		if (type->all_numbers) {
			jfr_skip_numbers(reader, type->fields.count);
			break;
		}
		if (nesting > MAX_NESTING || !type->fields.count)
			reader_fail(reader);
		for (size_t i = 0; i < type->fields.count && !reader->failed; i++)
			read_field(reader, &type->fields.items[i], nesting + 1);
		break;
	}
	return offset;
}

static uint64_t read_field(struct reader *reader, const struct jfr_field *field, unsigned nesting)
{
	if (!field->is_array)
		return field->is_constant ? jfr_number(reader)
					  : read_value(reader, field->type, nesting);
	uint64_t offset = reader_offset(reader), count = jfr_number(reader);
	if (count > reader_left(reader)) {
		reader_fail(reader);
	} else if (field->is_constant || field->type->all_numbers) {
		// This is the fast path for stack frames, which are most of a recording's
		// constants.
		jfr_skip_numbers(reader,
				 count * (field->is_constant ? 1 : field->type->fields.count));
	} else {
		while (count-- && !reader->failed)
			read_value(reader, field->type, nesting);
	}
	return offset;
}

void jfr_read_any_record(struct reader *reader, const struct jfr_type *type, struct jfr_record *ret)
{
	if (type->layout != LAYOUT_STRUCT)
		ret->of[SLOT_VALUE] = read_value(reader, type, 0);
	for (size_t i = 0; i < type->fields.count && !reader->failed; i++) {
		const struct jfr_field *field = &type->fields.items[i];
		if (field->slot == SLOT_FRAMES && field->is_array && i + 1 == type->fields.count)
			ret->of[SLOT_FRAMES] = reader_offset(reader); // no need to step over them
		else
			ret->of[field->slot] = field->is_number ? jfr_number(reader)
								: read_field(reader, field, 0);
	}
}

bool jfr_find_constant(const struct jfr_chunk *chunk, const struct jfr_type *type, uint64_t id,
		       struct jfr_record *ret)
{
	*ret = (struct jfr_record){0};
	const union map_value *offset = type ? map_find(&type->constants, id) : NULL;
	if (offset) {
		struct reader reader = jfr_chunk_at(chunk, (uint32_t)offset->number);
		jfr_read_record(&reader, type, ret);
	}
	return offset;
}

const char *jfr_read_string(struct jfr_chunk *chunk, struct reader *reader)
{
	struct reader string = *reader;
	skip_string(reader);
	enum jfr_string_encoding encoding = reader_u8(&string);
	struct jfr_record constant;
	if (encoding == JFR_STRING_CONSTANT &&
	    jfr_find_constant(chunk, chunk->string_type, jfr_number(&string), &constant)) {
		string = jfr_chunk_at(chunk, constant.of[SLOT_VALUE]);
		encoding = reader_u8(&string);
	}
	uint64_t length = encoding >= JFR_STRING_UTF8 ? jfr_number(&string) : 0;
	if (!length || length > reader_left(&string))
		return "";
	if (encoding != JFR_STRING_UTF16)
		return unicode_decode(string.at, length,
				      encoding == JFR_STRING_UTF8 ? UNICODE_MODIFIED_UTF8
								  : UNICODE_LATIN1,
				      &chunk->text);
	CLEANUP(vec_free) VEC(uint16_t) units = {0};
	while (units.count < length)
		VEC_PUSH(&units, jfr_number(&string));
	return unicode_decode(units.items, 2 * length, UNICODE_UTF16_LE, &chunk->text);
}

const char *jfr_string_at(struct jfr_chunk *chunk, uint64_t offset)
{
	struct reader reader = jfr_chunk_at(chunk, offset);
	return offset ? jfr_read_string(chunk, &reader) : "";
}

const char *jfr_find_text(struct jfr_chunk *chunk, const struct jfr_type *type, uint64_t id)
{
	const union map_value *offset = type ? map_find(&type->constants, id) : NULL;
	return offset ? jfr_string_at(chunk, (uint32_t)offset->number) : "";
}

const struct jfr_type *jfr_chunk_type(const struct jfr_chunk *chunk, const char *name)
{
	VEC_FOREACH(type, &chunk->types)
		if (text_equals(type->name, name))
			return type;
	return NULL;
}

static struct error *check_memory(const struct jfr_chunk *chunk, struct import *import)
{
	import->other_memory = chunk->index_memory + chunk->settings.capacity * sizeof(uint64_t);
	return import_check_memory(import, 0);
}

static struct error *index_pool(struct jfr_chunk *chunk, struct import *import,
				struct jfr_type *type, struct reader *body)
{
	for (uint64_t count = jfr_number(body); count && !body->failed;) {
		size_t capacity = type->constants.capacity;
		struct map_entry batch[JFR_BATCH_SIZE];
		size_t size = 0;
		for (; count && size < ARRAY_SIZE(batch); count--, size++) {
			batch[size].key = jfr_number(body);
			map_prefetch(&type->constants, batch[size].key);
			uint64_t offset = reader_offset(body);
			read_value(body, type, 0);
			batch[size].value.number = (reader_offset(body) - offset) << 32 | offset;
		}
		for (size_t i = 0; i < size && !body->failed; i++)
			*map_insert(&type->constants, batch[i].key) = batch[i].value;
		if (type->constants.capacity == capacity)
			continue;
		chunk->index_memory += (type->constants.capacity - capacity) * IMPORT_SLOT_MEMORY;
		struct error *err = check_memory(chunk, import);
		if (err)
			return err;
	}
	return NULL;
}

static struct error *index_constants(struct jfr_chunk *chunk, struct import *import,
				     struct reader body)
{
	for (int i = 0; i < 3; i++) // time, duration, the distance to the checkpoint before
		jfr_number(&body);
	reader_u8(&body); // why it was written
	for (uint64_t pools = jfr_number(&body); pools-- && !body.failed;) {
		struct jfr_type *type = map_get(&chunk->types_by_id, jfr_number(&body));
		if (!type)
			reader_fail(&body);
		struct error *err = type ? index_pool(chunk, import, type, &body) : NULL;
		if (err)
			return err;
	}
	return body.failed ? error_create("its constants are damaged") : NULL;
}

// The header names the last metadata event. If the chunk is cut off before that event, an earlier
// metadata event is used.
static bool find_metadata(const struct jfr_chunk *chunk, uint64_t offset, struct reader *ret)
{
	struct reader events = jfr_chunk_at(chunk, offset), body;
	uint64_t type_id;
	if (offset && jfr_next_event(&events, &type_id, ret) && type_id == JFR_METADATA_EVENT)
		return true;
	bool found = false;
	for (events = jfr_chunk_at(chunk, JFR_HEADER_SIZE);
	     jfr_next_event(&events, &type_id, &body);)
		if (type_id == JFR_METADATA_EVENT) {
			*ret = body;
			found = true;
		}
	return found;
}

static void forget_types(struct jfr_chunk *chunk)
{
	VEC_FOREACH(type, &chunk->types) {
		VEC_FREE(&type->fields);
		map_clear(&type->constants);
	}
	VEC_FREE(&chunk->types);
	VEC_FREE(&chunk->metadata);
	map_clear(&chunk->types_by_id);
	intern_clear(&chunk->names);
	chunk->string_type = NULL;
	chunk->index_memory = 0;
}

// The chunks of one recording nearly always have the same types.
static struct error *update_types(struct jfr_chunk *chunk, struct reader body)
{
	jfr_skip_numbers(&body, 3); // time, duration, id
	size_t size = reader_left(&body);
	if (size && size == chunk->metadata.count &&
	    !memcmp(body.at, chunk->metadata.items, size)) {
		VEC_FOREACH(type, &chunk->types)
			map_reset(&type->constants);
		return NULL;
	}
	forget_types(chunk);
	struct error *err = jfr_metadata_read(chunk, body);
	if (!err)
		VEC_APPEND(&chunk->metadata, body.at, size);
	return err;
}

struct error *jfr_chunk_open(struct jfr_chunk *chunk, struct import *import, const void *data,
			     size_t size)
{
	chunk->data = reader_over(data, size);
	chunk->whole_size = 0;
	// The offset of the metadata follows the magic, the version, the size and the offset of the
	// last checkpoint.
	struct reader header = jfr_chunk_at(chunk, 24), body;
	uint64_t metadata_offset = reader_be(&header, 8);
	chunk->start_ns = reader_be(&header, 8);
	chunk->duration_ns = reader_be(&header, 8);
	chunk->start_ticks = reader_be(&header, 8);
	uint64_t ticks_per_s = reader_be(&header, 8);
	if (!ticks_per_s || !find_metadata(chunk, metadata_offset, &body))
		return error_create("the description of its types is missing");
	chunk->ns_per_tick = (double)NS_PER_S / ticks_per_s;
	chunk->settings.count = 0;
	struct error *err = update_types(chunk, body);
	if (err)
		return err;
	chunk->string_type = jfr_chunk_type(chunk, "java.lang.String");
	const struct jfr_type *setting = jfr_chunk_type(chunk, "jdk.ActiveSetting");

	struct reader events = jfr_chunk_at(chunk, JFR_HEADER_SIZE);
	for (uint64_t type_id; jfr_next_event(&events, &type_id, &body);) {
		if (type_id == JFR_CHECKPOINT_EVENT) {
			err = index_constants(chunk, import, body);
		} else if (setting && type_id == setting->id) {
			VEC_PUSH(&chunk->settings, reader_offset(&body));
			err = check_memory(chunk, import);
		} else {
			continue;
		}
		if (err)
			return err;
	}
	chunk->whole_size = reader_offset(&events);
	return NULL;
}

void jfr_chunk_clear(struct jfr_chunk *chunk)
{
	forget_types(chunk);
	VEC_FREE(&chunk->text);
	VEC_FREE(&chunk->settings);
}
