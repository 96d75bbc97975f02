#include "base/gzip.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "format/import/lookalike.h"
#include "format/import/names.h"
#include "format/pprof.h"
#include "format/pprof/fields.h"
#include "format/pprof/rows.h"

#include <errno.h>
#include <inttypes.h>

enum {
	MAX_LABELS = 128,
	// Parts of a message refer to other parts, so a small message could cause endless work. The
	// reader visits at most this many bytes for each byte of the message, plus a fixed
	// allowance.
	WORK_PER_BYTE = 64,
	FREE_WORK = 16 << 20,
	WORK_BETWEEN_CHECKS = 256 << 10, // between two checks of the memory
};

struct decoder {
	struct pprof_message message;
	struct profile *profile;
	struct pprof_columns columns;
	struct map known_locations; // from the id to start << 32 | count in `location_frames`
	struct u32_vec location_frames;
	struct map known_labels; // from the hash of a set and of one more label to the new set
	struct u64_vec location_ids, values;
	struct u32_vec frames;
	VEC(struct label) context; // of the sample that is being read
	bool in_row;		   // it is reading one of Smolder's rows, and not a sample
	uint64_t negative_count;
	const char *dropped_label; // the key of the first numeric label that was left out
	int64_t work_left, next_check;
	struct error *err; // why the work was stopped
};

static void cleanup_decoder(struct decoder *decoder)
{
	pprof_message_clear(&decoder->message);
	map_clear(&decoder->known_locations);
	map_clear(&decoder->known_labels);
	VEC_FREE(&decoder->columns);
	VEC_FREE(&decoder->location_frames);
	VEC_FREE(&decoder->location_ids);
	VEC_FREE(&decoder->values);
	VEC_FREE(&decoder->frames);
	VEC_FREE(&decoder->context);
	error_destroy(decoder->err);
}

static void check_limits(struct decoder *decoder)
{
	if (decoder->work_left < 0)
		decoder->err =
			error_errno(EFBIG, "it expands to over %d times its size", WORK_PER_BYTE);
	else
		decoder->err = import_check_memory(
			decoder->message.import, decoder->location_frames.count * sizeof(uint32_t));
	decoder->next_check = MAX(decoder->work_left - WORK_BETWEEN_CHECKS, 0);
}

static bool must_stop(struct decoder *decoder)
{
	if (decoder->work_left < decoder->next_check && !decoder->err)
		check_limits(decoder);
	return decoder->err;
}

static struct pprof_numbers find_part(struct decoder *decoder, const struct map *table, uint64_t id)
{
	struct reader part = pprof_message_find(&decoder->message, table, id);
	decoder->work_left -= reader_left(&part);
	return pprof_message_numbers(&decoder->message, part);
}

static struct span find_text(struct decoder *decoder, uint64_t index)
{
	struct span text = span_of(pprof_message_text(&decoder->message, index));
	decoder->work_left -= text.length;
	return text;
}

// `kind` is NULL unless Smolder wrote the location.
static struct frame read_line(struct decoder *decoder, struct reader part, const char *kind)
{
	struct pprof_message *message = &decoder->message;
	struct pprof_numbers line = pprof_message_numbers(message, part);
	struct pprof_numbers function =
		find_part(decoder, &message->functions, line.of[LINE_FUNCTION]);
	struct span name = find_text(decoder, function.of[FUNCTION_NAME]);
	struct span full_name = find_text(decoder, function.of[FUNCTION_SYSTEM_NAME]);
	struct frame frame = {0};
	if (kind) {
		frame.name = pprof_message_string(message, function.of[FUNCTION_NAME]);
		frame.kind = frame_kind_from_name(kind);
		if (span_take_prefix(&full_name, name.at))
			frame.signature = profile_add_string(decoder->profile, full_name.at);
	} else {
		frame = frame_from_name(decoder->profile, name.length ? name : full_name);
	}
	frame.file = pprof_message_string(message, function.of[FUNCTION_FILE]);
	frame.line = line.of[LINE_NUMBER];
	return frame;
}

// Appends the location's frames to `location_frames`, leaf first.
static void read_location(struct decoder *decoder, uint64_t id)
{
	struct pprof_message *message = &decoder->message;
	struct profile *profile = decoder->profile;
	struct reader location = pprof_message_find(message, &message->locations, id);
	struct reader again = location;
	const char *kind = NULL;
	struct span library = span_of("");
	PROTOBUF_FOREACH(field, &location) {
		if (must_stop(decoder))
			return;
		if (field.id == LOCATION_KIND)
			kind = pprof_message_text(message, field.number);
		// pprof itself treats an unknown mapping as no mapping.
		if (field.id == LOCATION_MAPPING && map_find(&message->mappings, field.number))
			library = find_text(decoder,
					    find_part(decoder, &message->mappings, field.number)
						    .of[MAPPING_FILE]);
	}
	if (!kind)
		library = library_from_path(library);
	uint32_t library_id = profile_add_bytes(profile, library.at, library.length);
	size_t start = decoder->location_frames.count;
	PROTOBUF_FOREACH(field, &again) {
		if (field.id != LOCATION_LINE)
			continue;
		if (must_stop(decoder) || decoder->location_frames.count - start > IMPORT_MAX_DEPTH)
			return;
		struct frame frame = read_line(decoder, field.data, kind);
		frame.library = library_id;
		if (!kind && span_starts_with(library, "[kernel"))
			frame.kind = FRAME_KERNEL;
		VEC_PUSH(&decoder->location_frames, profile_add_frame(profile, &frame));
	}
	if (decoder->location_frames.count == start) {
		struct frame frame = frame_from_library(profile, library);
		VEC_PUSH(&decoder->location_frames, profile_add_frame(profile, &frame));
	}
}

static struct error *read_stack(struct decoder *decoder, uint32_t *ret)
{
	decoder->frames.count = 0;
	VEC_FOREACH(id, &decoder->location_ids) {
		union map_value *known = map_insert(&decoder->known_locations, *id);
		if (!known->number) {
			uint64_t start = decoder->location_frames.count;
			read_location(decoder, *id);
			known->number = start << 32 | (decoder->location_frames.count - start);
		}
		if (decoder->err || decoder->frames.count > IMPORT_MAX_DEPTH)
			break;
		VEC_APPEND(&decoder->frames, decoder->location_frames.items + (known->number >> 32),
			   (uint32_t)known->number);
	}
	decoder->work_left -= decoder->frames.count * sizeof(uint32_t);
	import_reverse_frames(&decoder->frames);
	return import_add_stack(decoder->message.import, &decoder->frames, ret);
}

// The same context seldom occurs twice, so its labels are collected and then added as one set.
static void add_to_context(struct decoder *decoder, struct label added)
{
	decoder->work_left -= sizeof(added) + decoder->context.count;
	VEC_FOREACH(label, &decoder->context)
		if (label->key == added.key)
			return;
	if (added.value)
		VEC_PUSH(&decoder->context, added);
}

static void read_label(struct decoder *decoder, struct reader part, bool second,
		       struct sample *sample)
{
	struct pprof_message *message = &decoder->message;
	struct pprof_numbers label = pprof_message_numbers(message, part);
	uint32_t key_id = pprof_message_string(message, label.of[TAG_KEY]);
	const char *key = profile_string(decoder->profile, key_id);
	uint64_t text = label.of[TAG_TEXT], number = label.of[TAG_NUMBER];
	if (second || (text && !decoder->in_row && map_find(&message->context_keys, key_id))) {
		add_to_context(decoder,
			       (struct label){key_id, pprof_message_string(message, text)});
		return;
	}
	if (!text && text_equals(key, TIME_LABEL)) {
		sample->time_ns = number;
		return;
	}
	// Other numbers are measurements, such as an object's size, and would keep samples apart.
	if (!text && !text_equals(key, LABEL_TID) && !text_equals(key, LABEL_PID)) {
		// The label "bytes" of a heap profile only repeats what the values say.
		if (!decoder->dropped_label && number && !text_equals(key, "bytes"))
			decoder->dropped_label = key;
		return;
	}
	uint64_t identity[] = {sample->labels, label.of[TAG_KEY], text, number};
	union map_value *known =
		map_insert(&decoder->known_labels, hash_bytes(identity, sizeof(identity)));
	if (!known->number && !must_stop(decoder)) {
		known->number = text ? import_set_label(message->import, sample->labels, key,
							find_text(decoder, text))
				     : import_set_number_label(message->import, sample->labels, key,
							       number);
		decoder->work_left -=
			strlen(key) + sizeof(struct label) *
					      profile_labels(decoder->profile, known->number).count;
	}
	sample->labels = known->number;
}

static void add_values(struct decoder *decoder, struct sample sample)
{
	struct import *import = decoder->message.import;
	bool own = decoder->message.header.start;
	VEC_FOREACH(column, &decoder->columns) {
		uint64_t weight = decoder->values.items[column->weight];
		sample.event = column->event;
		bool overflows = __builtin_mul_overflow(weight, column->scale, &sample.weight);
		sample.count = column->count == SIZE_MAX ? weight != 0
							 : decoder->values.items[column->count];
		if (!own && (int64_t)(weight | sample.count) < 0) {
			decoder->negative_count++;
		} else if (overflows) {
			decoder->message.malformed = true;
		} else if (sample.count || sample.weight) {
			// The header gives the window, and a wait that began earlier does not widen
			// it.
			import->sample_count++;
			profile_add_sample(decoder->profile, sample);
		}
	}
}

static struct error *read_sample(struct decoder *decoder, struct reader part)
{
	struct pprof_message *message = &decoder->message;
	struct sample sample = {0};
	size_t label_count = 0;
	decoder->location_ids.count = decoder->values.count = decoder->context.count = 0;
	PROTOBUF_FOREACH(field, &part) {
		// This keeps one number more than a stack may have frames, so that a deeper stack
		// is refused later.
		if (field.id == SAMPLE_LOCATION || field.id == SAMPLE_VALUE)
			message->malformed |= !protobuf_append_numbers(
				&field, IMPORT_MAX_DEPTH + 1,
				field.id == SAMPLE_VALUE ? &decoder->values
							 : &decoder->location_ids);
		else if ((field.id == SAMPLE_LABEL ||
			  (decoder->in_row && field.id == ROW_SECOND_LABEL)) &&
			 ++label_count <= MAX_LABELS)
			read_label(decoder, field.data, field.id == ROW_SECOND_LABEL, &sample);
	}
	if (label_count > MAX_LABELS)
		return error_create("a sample has more than the limit of %d labels", MAX_LABELS);
	message->malformed |=
		part.failed || (!decoder->in_row && decoder->values.count != message->types.count);
	sample.context = profile_add_labels(decoder->profile, decoder->context.items,
					    decoder->context.count);
	decoder->work_left -= decoder->values.count * sizeof(uint64_t);
	struct error *err = read_stack(decoder, &sample.stack);
	if (!err && must_stop(decoder))
		err = TAKE(decoder->err);
	if (err || message->malformed)
		return err;
	if (decoder->in_row) {
		message->import->sample_count++;
		pprof_row_add(message, &(struct pprof_row){sample.stack, sample.labels,
							   sample.context, &decoder->values});
	} else {
		add_values(decoder, sample);
	}
	return NULL;
}

// Reads the complete fields. If the data is cut off, it sets `*cut_offset` to the place of the cut.
static struct error *decode(struct import *import, struct span data, uint64_t *cut_offset)
{
	CLEANUP(decoder)
	struct decoder decoder = {
		.message.import = import,
		.profile = import->profile,
		.work_left = FREE_WORK + WORK_PER_BYTE * data.length,
	};
	struct pprof_message *message = &decoder.message;
	decoder.next_check = decoder.work_left;
	import_count_table(import, &decoder.known_locations);
	import_count_table(import, &decoder.known_labels);
	struct error *err =
		pprof_message_index(message, data) ?: pprof_read_header(message, &decoder.columns);
	if (err)
		return err;
	struct reader reader = message->whole;
	PROTOBUF_FOREACH(field, &reader) {
		decoder.in_row = field.id == PROFILE_ROW && message->header.start;
		if ((field.id == PROFILE_SAMPLE || decoder.in_row) && !err && !message->malformed)
			err = read_sample(&decoder, field.data);
	}
	if (err)
		return err;
	if (message->cut && !import->sample_count)
		return error_create(
			"the pprof data is cut off at byte %zu, before the names of its frames",
			data.length);
	if (message->malformed || !message->strings.count)
		return error_create("the pprof data is damaged or incomplete");
	if (decoder.negative_count)
		profile_warn(import->profile,
			     "%s: left out %s negative values; the file may be the difference of "
			     "two profiles",
			     import->name, count_format(decoder.negative_count).text);
	if (decoder.dropped_label)
		profile_warn(import->profile, "%s: numeric labels, such as '%s', are not read",
			     import->name, decoder.dropped_label);
	*cut_offset = message->cut ? data.length : 0;
	return NULL;
}

static struct error *decode_input(struct import *import, uint64_t *cut_offset)
{
	struct span data;
	if (!input_peek_rest(import->input, IMPORT_MAX_BLOCK_SIZE, &data))
		return error_errno(EFBIG, "it holds more than the limit of %s",
				   size_format(IMPORT_MAX_BLOCK_SIZE).text);
	return decode(import, data, cut_offset);
}

struct error *pprof_decode_within(const void *data, size_t size, uint64_t max_size,
				  uint64_t max_memory, struct profile *profile)
{
	CLEANUP(input_destroy) struct input *input = input_create_from_memory(data, size, max_size);
	struct import import = {.name = "the profile",
				.input = input,
				.profile = profile,
				.max_memory = MAX(max_memory, 1),
				.earlier_memory = profile_memory(profile)};
	uint64_t cut_offset = 0;
	// Plain data is read where it is, without a copy.
	bool in_place = !gzip_has_magic(data, size) && size <= MIN(max_size, IMPORT_MAX_BLOCK_SIZE);
	CLEANUP(error_destroy)
	struct error *err = in_place ? decode(&import, (struct span){data, size}, &cut_offset)
				     : decode_input(&import, &cut_offset);
	struct error *cause = input_take_error(input);
	if (cause)
		return error_wrap(cause, "cannot read the profile");
	if (input_damage(input))
		return error_create("%s", input_damage(input));
	if (cut_offset)
		return error_create("the pprof data is cut off at byte %" PRIu64, cut_offset);
	return TAKE(err);
}

struct error *pprof_decode(const void *data, size_t size, uint64_t max_size,
			   struct profile *profile)
{
	return pprof_decode_within(data, size, max_size, import_memory_limit(size), profile);
}

static struct error *read_pprof(struct import *import)
{
	uint64_t cut_offset = 0;
	struct error *err = decode_input(import, &cut_offset);
	if (cut_offset && !input_damage(import->input))
		import_warn_cut(import, "byte", cut_offset);
	return err;
}

// pprof has no magic number, so this looks for a series of its fields that includes a sample type
// or the empty string.
static bool starts(struct span head)
{
	struct reader reader = reader_over(head.at, head.length);
	size_t count = 0, marks = 0;
	PROTOBUF_FOREACH(field, &reader) {
		if (field.id == PROFILE_HEADER)
			return !count && field.delimited;
		if (field.id > PROFILE_DEFAULT_TYPE + 1 ||
		    (field.id <= PROFILE_STRING && !field.delimited))
			return false;
		uint64_t type[TYPE_UNIT + 1] = {0};
		marks += field.id == PROFILE_STRING && !reader_left(&field.data);
		marks += (field.id == PROFILE_SAMPLE_TYPE || field.id == PROFILE_PERIOD_TYPE) &&
			 protobuf_read_numbers(field.data, type, ARRAY_SIZE(type)) &&
			 type[TYPE_NAME] && type[TYPE_UNIT];
		count++;
	}
	// Some writers put megabytes of samples first. Text that repeats can parse like that too.
	return count >= 3 && (marks || (count >= 100 && lookalike_is_binary(head)));
}

const struct importer pprof_importer = {
	.description = "a pprof profile",
	.starts = starts,
	.read = read_pprof,
};
