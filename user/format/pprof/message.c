#include "format/pprof/message.h"

#include "format/pprof/fields.h"

static void index_part(struct pprof_message *message, struct map *table, struct reader part,
		       size_t offset)
{
	// The id is field 1 in all three tables.
	map_insert(table, pprof_message_numbers(message, part).of[LOCATION_ID])->number = offset;
}

static void index_field(struct pprof_message *message, const struct protobuf_field *field,
			size_t offset)
{
	switch (field->id) {
	case PROFILE_SAMPLE_TYPE:
		if (message->types.count <= 2 * IMPORT_MAX_EVENTS)
			VEC_PUSH(&message->types, field->data);
		else
			message->malformed = true;
		break;
	case PROFILE_SAMPLE:
	case PROFILE_ROW:
		message->sample_count++;
		break;
	case PROFILE_MAPPING:
		index_part(message, &message->mappings, field->data, offset);
		break;
	case PROFILE_LOCATION:
		index_part(message, &message->locations, field->data, offset);
		break;
	case PROFILE_FUNCTION:
		index_part(message, &message->functions, field->data, offset);
		break;
	case PROFILE_STRING:
		VEC_PUSH(&message->strings, offset);
		break;
	case PROFILE_DROP_FRAMES:
		message->drop_frames = field->number;
		break;
	case PROFILE_TIME_NS:
		message->start_ns = field->number;
		break;
	case PROFILE_DURATION_NS:
		message->duration_ns = field->number;
		break;
	case PROFILE_PERIOD_TYPE:
		message->period_type = field->data;
		break;
	case PROFILE_PERIOD:
		message->period = field->number;
		break;
	case PROFILE_DEFAULT_TYPE:
		message->default_type = field->number;
		break;
	case PROFILE_HEADER:
		message->header = field->data;
		break;
	}
}

// An entry of two bytes can need many more in the index.
static uint64_t measure_index(struct reader reader)
{
	uint64_t size = 0;
	PROTOBUF_FOREACH(field, &reader) {
		if (field.id == PROFILE_STRING)
			size += 2 * sizeof(uint32_t);
		else if (field.id >= PROFILE_MAPPING && field.id <= PROFILE_FUNCTION)
			size += 2 * IMPORT_SLOT_MEMORY; // tables are about half full
	}
	return size;
}

struct error *pprof_message_index(struct pprof_message *message, struct span data)
{
	struct reader reader = reader_over(data.at, data.length);
	message->import->other_memory = measure_index(reader);
	struct error *err = import_check_memory(message->import, 0);
	if (err)
		return err;
	size_t offset = 0;
	message->period_type = reader_over(NULL, 0);
	PROTOBUF_FOREACH(field, &reader) {
		index_field(message, &field, offset);
		offset = reader_offset(&reader);
	}
	message->whole = reader_over(data.at, offset);
	message->cut = reader.failed;
	VEC_EXTEND(&message->string_ids, message->strings.count);
	return NULL;
}

void pprof_message_clear(struct pprof_message *message)
{
	VEC_FREE(&message->strings);
	VEC_FREE(&message->string_ids);
	VEC_FREE(&message->types);
	map_clear(&message->context_keys);
	map_clear(&message->mappings);
	map_clear(&message->locations);
	map_clear(&message->functions);
}

struct reader pprof_message_find(struct pprof_message *message, const struct map *table,
				 uint64_t id)
{
	const union map_value *offset = map_find(table, id);
	struct reader reader = message->whole;
	struct protobuf_field field;
	reader_seek(&reader, offset ? offset->number : UINT64_MAX);
	if (protobuf_next(&reader, &field))
		return field.data;
	message->malformed = true;
	return reader_over(NULL, 0);
}

uint32_t pprof_message_string(struct pprof_message *message, uint64_t index)
{
	if (index >= message->strings.count) {
		message->malformed |= index != 0;
		return 0;
	}
	uint32_t *id = &message->string_ids.items[index];
	if (*id)
		return *id;
	struct reader reader = message->whole;
	struct protobuf_field field;
	reader_seek(&reader, message->strings.items[index]);
	if (protobuf_next(&reader, &field) && reader_left(&field.data))
		*id = profile_add_bytes(message->import->profile, (const char *)field.data.at,
					reader_left(&field.data));
	return *id;
}

const char *pprof_message_text(struct pprof_message *message, uint64_t index)
{
	return profile_string(message->import->profile, pprof_message_string(message, index));
}

struct pprof_numbers pprof_message_numbers(struct pprof_message *message, struct reader part)
{
	struct pprof_numbers numbers = {0};
	message->malformed |= !protobuf_read_numbers(part, numbers.of, ARRAY_SIZE(numbers.of));
	return numbers;
}
