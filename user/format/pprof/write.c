#include "base/alloc.h"
#include "base/gzip.h"
#include "base/protobuf.h"
#include "base/text.h"
#include "format/format.h"
#include "format/numbering.h"
#include "format/pprof.h"
#include "format/pprof/fields.h"
#include "format/pprof/rows.h"

#include <inttypes.h>

struct encoder {
	const struct profile *profile;
	const struct pprof_types *plain; // NULL for Smolder's own layout
	struct intern strings, functions;
	struct numbering locations, mappings; // of frames and of libraries
	struct byte_vec head, tables, samples;
};

const char *pprof_unit_name(enum unit unit)
{
	return unit == UNIT_NANOSECONDS ? "nanoseconds" : unit == UNIT_BYTES ? "bytes" : "count";
}

static uint32_t string_index(struct encoder *encoder, const char *text)
{
	return text ? intern_add(&encoder->strings, text, strlen(text)) : 0;
}

static void put_text(struct encoder *encoder, struct byte_vec *out, uint32_t field,
		     const char *text)
{
	protobuf_number(out, field, string_index(encoder, text));
}

static void put_pair(struct byte_vec *out, uint32_t field, uint64_t key, uint64_t value)
{
	size_t start = protobuf_begin(out, field);
	protobuf_number(out, PAIR_KEY, key);
	protobuf_number(out, PAIR_VALUE, value);
	protobuf_end(out, start);
}

// Types, labels and properties all have this shape.
static void put_texts(struct encoder *encoder, struct byte_vec *out, uint32_t field,
		      const char *key, const char *value)
{
	uint32_t key_index = string_index(encoder, key);
	put_pair(out, field, key_index, string_index(encoder, value));
}

static void put_types(struct encoder *encoder, const struct pprof_types *types, bool first)
{
	struct byte_vec *out = &encoder->head;
	if (types->count.name)
		put_texts(encoder, out, PROFILE_SAMPLE_TYPE, types->count.name, types->count.unit);
	if (types->weight.name)
		put_texts(encoder, out, PROFILE_SAMPLE_TYPE, types->weight.name,
			  types->weight.unit);
	if (!first)
		return;
	put_text(encoder, out, PROFILE_DEFAULT_TYPE, types->weight.name);
	if (types->period.name && encoder->profile->events.count) {
		put_texts(encoder, out, PROFILE_PERIOD_TYPE, types->period.name,
			  types->period.unit);
		protobuf_number(out, PROFILE_PERIOD, encoder->profile->events.items[0].period);
	}
}

static void put_event_types(struct encoder *encoder, const struct event *event, bool first)
{
	// Tools expect samples/count beside cpu/nanoseconds. No two types may share a name.
	bool bare = first && !event_is_level(event) &&
		    !profile_find_event(encoder->profile, TYPE_NAME_SAMPLES);
	CLEANUP(free)
	char *count_name =
		xasprintf("%s_%s", event->name,
			  event_has(event, TRAIT_COUNTS_OBJECTS) ? "objects" : "samples");
	struct pprof_type weight = {event->name, pprof_unit_name(event->unit)};
	struct pprof_types types = {
		{bare ? TYPE_NAME_SAMPLES : count_name, "count"}, weight, weight};
	put_types(encoder, &types, first);
}

bool pprof_needs_version_2(const struct profile *profile)
{
	VEC_FOREACH(sample, &profile->samples)
		if (sample->context)
			return true;
	return pprof_row_count(profile);
}

// Other tools see one list of labels, so the header says which of them are a sample's context.
static void put_context_keys(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	CLEANUP(map_clear) struct map seen = {0};
	VEC_FOREACH(sample, &profile->samples) {
		struct labels context = profile_labels(profile, sample->context);
		for (size_t i = 0; i < context.count; i++)
			if (!map_insert(&seen, context.items[i].key)->number++)
				put_text(encoder, &encoder->head, HEADER_CONTEXT_KEY,
					 profile_string(profile, context.items[i].key));
	}
}

static void put_header(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	struct byte_vec *out = &encoder->head;
	size_t header = protobuf_begin(out, PROFILE_HEADER);
	protobuf_number(out, HEADER_VERSION, pprof_needs_version_2(profile) ? 2 : 1);
	protobuf_number(out, HEADER_SAMPLE_COUNT,
			profile->samples.count + pprof_row_count(profile));
	protobuf_number(out, HEADER_END_NS, profile->end_ns);
	VEC_FOREACH(event, &profile->events) {
		size_t start = protobuf_begin(out, HEADER_EVENT);
		put_text(encoder, out, EVENT_NAME, event->name);
		protobuf_number(out, EVENT_PERIOD, event->period);
		protobuf_number(out, EVENT_WEIGHTED, event->weighted);
		protobuf_end(out, start);
	}
	VEC_FOREACH(loss, &profile->losses)
		put_pair(out, HEADER_LOSS, string_index(encoder, loss->cause), loss->count);
	VEC_FOREACH(property, &profile->properties)
		put_texts(encoder, out, HEADER_PROPERTY, property->key, property->value);
	VEC_FOREACH(warning, &profile->warnings)
		put_texts(encoder, out, HEADER_WARNING, *warning, NULL);
	put_context_keys(encoder);
	protobuf_end(out, header);

	// These comments are for people who read the file with other tools.
	VEC_FOREACH(loss, &profile->losses) {
		CLEANUP(free)
		char *text = xasprintf("lost %" PRIu64 ": %s", loss->count, loss->cause);
		put_text(encoder, out, PROFILE_COMMENT, text);
	}
	VEC_FOREACH(warning, &profile->warnings)
		put_text(encoder, out, PROFILE_COMMENT, *warning);
}

static void put_values(struct encoder *encoder, const struct sample *sample)
{
	struct byte_vec *out = &encoder->samples;
	const struct pprof_types *plain = encoder->plain;
	size_t start = protobuf_begin(out, SAMPLE_VALUE);
	for (size_t event = 0; event < (plain ? 1 : encoder->profile->events.count); event++) {
		bool own = plain || event == sample->event;
		if (!plain || plain->count.name)
			protobuf_varint(out, own ? sample->count : 0);
		if (!plain || plain->weight.name)
			protobuf_varint(out, own ? sample->weight : 0);
	}
	protobuf_end(out, start);
}

static void put_stack(struct encoder *encoder, uint32_t id)
{
	struct byte_vec *out = &encoder->samples;
	struct stack stack = profile_stack(encoder->profile, id);
	size_t start = protobuf_begin(out, SAMPLE_LOCATION);
	for (size_t i = stack.depth; i--;)
		protobuf_varint(out, numbering_add(&encoder->locations, stack.frames[i]));
	protobuf_end(out, start);
}

static void put_labels(struct encoder *encoder, uint32_t field, uint32_t id)
{
	const struct profile *profile = encoder->profile;
	struct labels labels = profile_labels(profile, id);
	for (size_t i = 0; i < labels.count; i++)
		put_texts(encoder, &encoder->samples, field,
			  profile_string(profile, labels.items[i].key),
			  profile_string(profile, labels.items[i].value));
}

static void put_rows(struct encoder *encoder)
{
	struct byte_vec *out = &encoder->samples;
	CLEANUP(vec_free) struct u64_vec values = {0};
	struct pprof_row row = {.values = &values};
	for (size_t i = 0; i < pprof_row_count(encoder->profile); i++) {
		pprof_row_from(encoder->profile, i, &encoder->strings, &row);
		size_t whole = protobuf_begin(out, PROFILE_ROW);
		put_stack(encoder, row.stack);
		size_t start = protobuf_begin(out, SAMPLE_VALUE);
		VEC_FOREACH(value, &values)
			protobuf_varint(out, *value);
		protobuf_end(out, start);
		put_labels(encoder, SAMPLE_LABEL, row.labels);
		put_labels(encoder, ROW_SECOND_LABEL, row.second_labels);
		protobuf_end(out, whole);
	}
}

static void put_sample(struct encoder *encoder, const struct sample *sample)
{
	struct byte_vec *out = &encoder->samples;
	size_t whole = protobuf_begin(out, PROFILE_SAMPLE);
	put_stack(encoder, sample->stack);
	put_values(encoder, sample);
	put_labels(encoder, SAMPLE_LABEL, sample->labels);
	put_labels(encoder, SAMPLE_LABEL, sample->context);
	if (sample->time_ns && !encoder->plain) {
		size_t start = protobuf_begin(out, SAMPLE_LABEL);
		put_text(encoder, out, TAG_KEY, TIME_LABEL);
		protobuf_number(out, TAG_NUMBER, sample->time_ns);
		put_text(encoder, out, TAG_UNIT, "nanoseconds");
		protobuf_end(out, start);
	}
	protobuf_end(out, whole);
}

// Writes the frame's function if it is new, and gives its id.
static uint32_t put_function(struct encoder *encoder, uint32_t frame_id)
{
	const struct frame *frame = profile_frame(encoder->profile, frame_id);
	uint32_t key[] = {frame->name, frame->signature, frame->file};
	size_t known = intern_count(&encoder->functions);
	uint32_t id = intern_add(&encoder->functions, key, sizeof(key)) + 1;
	if (id <= known)
		return id;
	struct frame_text text = profile_frame_text(encoder->profile, frame_id);
	CLEANUP(free) char *full_name = xasprintf("%s%s", text.name, text.signature);
	struct byte_vec *out = &encoder->tables;
	size_t start = protobuf_begin(out, PROFILE_FUNCTION);
	protobuf_number(out, FUNCTION_ID, id);
	put_text(encoder, out, FUNCTION_NAME, text.name);
	// If a function's name and system name are equal, pprof "demangles" the name, which removes
	// <init> and templates.
	put_text(encoder, out, FUNCTION_SYSTEM_NAME, *text.signature ? full_name : NULL);
	put_text(encoder, out, FUNCTION_FILE, text.file);
	protobuf_end(out, start);
	return id;
}

static void put_tables(struct encoder *encoder)
{
	struct byte_vec *out = &encoder->tables;
	for (size_t i = 0; i < encoder->locations.ids.count; i++) {
		uint32_t frame_id = encoder->locations.ids.items[i];
		const struct frame *frame = profile_frame(encoder->profile, frame_id);
		uint32_t function = put_function(encoder, frame_id);
		size_t start = protobuf_begin(out, PROFILE_LOCATION);
		protobuf_number(out, LOCATION_ID, i + 1);
		protobuf_number(out, LOCATION_MAPPING,
				numbering_add(&encoder->mappings, frame->library));
		put_pair(out, LOCATION_LINE, function, frame->line);
		if (!encoder->plain)
			put_text(encoder, out, LOCATION_KIND, frame_kind_name(frame->kind));
		protobuf_end(out, start);
	}
	for (size_t i = 0; i < encoder->mappings.ids.count; i++) {
		size_t start = protobuf_begin(out, PROFILE_MAPPING);
		protobuf_number(out, MAPPING_ID, i + 1);
		put_text(encoder, out, MAPPING_FILE,
			 profile_string(encoder->profile, encoder->mappings.ids.items[i]));
		protobuf_number(out, MAPPING_HAS_FUNCTIONS, true);
		protobuf_end(out, start);
	}
}

static void encode(const struct profile *profile, const struct pprof_types *plain,
		   struct byte_vec *out)
{
	struct encoder encoder = {.profile = profile, .plain = plain};
	string_index(&encoder, "");
	if (plain) {
		put_types(&encoder, plain, true);
	} else {
		put_header(&encoder);
		VEC_FOREACH(event, &profile->events)
			put_event_types(&encoder, event, event == profile->events.items);
	}
	protobuf_number(&encoder.head, PROFILE_TIME_NS, profile->start_ns);
	if (profile->start_ns && profile->end_ns > profile->start_ns)
		protobuf_number(&encoder.head, PROFILE_DURATION_NS,
				profile->end_ns - profile->start_ns);
	VEC_FOREACH(sample, &profile->samples)
		put_sample(&encoder, sample);
	if (!plain)
		put_rows(&encoder);
	put_tables(&encoder);

	// Samples and rows come last, so that the samples of a file that was cut off still have
	// their names.
	VEC_APPEND(out, encoder.head.items, encoder.head.count);
	for (size_t i = 0; i < intern_count(&encoder.strings); i++)
		protobuf_string(out, PROFILE_STRING, intern_data(&encoder.strings, i));
	VEC_APPEND(out, encoder.tables.items, encoder.tables.count);
	VEC_APPEND(out, encoder.samples.items, encoder.samples.count);

	intern_clear(&encoder.strings);
	intern_clear(&encoder.functions);
	numbering_clear(&encoder.locations);
	numbering_clear(&encoder.mappings);
	VEC_FREE(&encoder.head);
	VEC_FREE(&encoder.tables);
	VEC_FREE(&encoder.samples);
}

void pprof_encode(const struct profile *profile, struct byte_vec *out)
{
	encode(profile, NULL, out);
}

void pprof_encode_plain(const struct profile *profile, const struct pprof_types *types,
			struct byte_vec *out)
{
	encode(profile, types, out);
}

static struct error *write_pprof(const struct profile *profile, UNUSED const struct view *view,
				 FILE *out)
{
	CLEANUP(vec_free) struct byte_vec message = {0};
	CLEANUP(vec_free) struct byte_vec packed = {0};
	pprof_encode(profile, &message);
	gzip_compress(message.items, message.count, &packed);
	fwrite(packed.items, 1, packed.count, out);
	return NULL;
}

const struct format pprof_format = {
	.name = "pprof",
	.extensions = {".pb.gz", ".pprof"},
	.content_type = "application/octet-stream",
	.binary = true,
	.resolution_ns = RESOLUTION_EXACT,
	.adjust_view = format_keep_labels,
	.write = write_pprof,
};
