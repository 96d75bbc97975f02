#include "format/otlp/dictionary.h"

#include "base/alloc.h"
#include "base/protobuf.h"
#include "format/otlp/fields.h"
#include "profile/model/span_ids.h"

void otlp_dictionary_init(struct otlp_dictionary *dictionary, const struct profile *profile)
{
	*dictionary = (struct otlp_dictionary){.profile = profile};
	struct intern *tables[] = {&dictionary->mappings,   &dictionary->locations,
				   &dictionary->functions,  &dictionary->strings,
				   &dictionary->attributes, &dictionary->stacks};
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		intern_add(tables[i], "", 0);
	// Some decoders insist on ids of full length, even in the link that means "none".
	intern_add(&dictionary->links, &(struct span_ids){0}, sizeof(struct span_ids));
	VEC_RESERVE(&dictionary->entry, 1);
	VEC_EXTEND(&dictionary->location_of, intern_count(&profile->frames));
	VEC_EXTEND(&dictionary->stack_of, intern_count(&profile->stacks));
}

void otlp_dictionary_clear(struct otlp_dictionary *dictionary)
{
	intern_clear(&dictionary->mappings);
	intern_clear(&dictionary->locations);
	intern_clear(&dictionary->functions);
	intern_clear(&dictionary->links);
	intern_clear(&dictionary->strings);
	intern_clear(&dictionary->attributes);
	intern_clear(&dictionary->stacks);
	VEC_FREE(&dictionary->location_of);
	VEC_FREE(&dictionary->stack_of);
	VEC_FREE(&dictionary->entry);
}

// Moves `entry` into the table.
static uint32_t add_entry(struct otlp_dictionary *dictionary, struct intern *table)
{
	uint32_t index = intern_add(table, dictionary->entry.items, dictionary->entry.count);
	dictionary->entry.count = 0;
	return index;
}

uint32_t otlp_string(struct otlp_dictionary *dictionary, const char *text)
{
	return intern_add(&dictionary->strings, text, strlen(text));
}

static uint32_t add_attribute(struct otlp_dictionary *dictionary, const char *key, const char *text,
			      uint64_t number)
{
	struct byte_vec *entry = &dictionary->entry;
	protobuf_number(entry, ATTRIBUTE_KEY, otlp_string(dictionary, key));
	size_t value = protobuf_begin(entry, ATTRIBUTE_VALUE);
	if (text) {
		protobuf_string(entry, VALUE_TEXT, text);
	} else {
		// A member of a oneof is written even when it is zero.
		protobuf_varint(entry, VALUE_NUMBER << 3);
		protobuf_varint(entry, number);
	}
	protobuf_end(entry, value);
	return add_entry(dictionary, &dictionary->attributes);
}

uint32_t otlp_text_attribute(struct otlp_dictionary *dictionary, const char *key, const char *text)
{
	return add_attribute(dictionary, key, text, 0);
}

uint32_t otlp_number_attribute(struct otlp_dictionary *dictionary, const char *key, uint64_t number)
{
	return add_attribute(dictionary, key, NULL, number);
}

static uint32_t add_function(struct otlp_dictionary *dictionary, const struct frame_text *frame)
{
	struct byte_vec *entry = &dictionary->entry;
	protobuf_number(entry, FUNCTION_NAME,
			otlp_string(dictionary, *frame->name ? frame->name : MARKER_UNKNOWN));
	if (*frame->signature) {
		CLEANUP(free) char *full_name = xasprintf("%s%s", frame->name, frame->signature);
		protobuf_number(entry, FUNCTION_SYSTEM_NAME, otlp_string(dictionary, full_name));
	}
	protobuf_number(entry, FUNCTION_FILE, otlp_string(dictionary, frame->file));
	return add_entry(dictionary, &dictionary->functions);
}

// Returns the value of profile.frame.type in the semantic conventions, or NULL for a frame that is
// not code.
static const char *frame_type(enum frame_kind kind)
{
	if (kind == FRAME_MARKER)
		return NULL;
	if (kind == FRAME_NATIVE || kind == FRAME_CPP)
		return "native";
	if (kind == FRAME_PYTHON)
		return "cpython";
	return kind == FRAME_KERNEL ? "kernel" : "jvm";
}

static uint32_t add_location(struct otlp_dictionary *dictionary, uint32_t frame_id)
{
	struct byte_vec *entry = &dictionary->entry;
	struct frame_text frame = profile_frame_text(dictionary->profile, frame_id);
	protobuf_number(entry, MAPPING_FILE, otlp_string(dictionary, frame.library));
	uint32_t mapping = add_entry(dictionary, &dictionary->mappings);
	uint32_t function = add_function(dictionary, &frame);
	const char *type = frame_type(frame.kind);
	uint32_t attribute = type ? otlp_text_attribute(dictionary, "profile.frame.type", type) : 0;

	protobuf_number(entry, LOCATION_MAPPING, mapping);
	size_t line = protobuf_begin(entry, LOCATION_LINE);
	protobuf_number(entry, LINE_FUNCTION, function);
	protobuf_number(entry, LINE_NUMBER, frame.line);
	protobuf_end(entry, line);
	protobuf_number(entry, LOCATION_ATTRIBUTE, attribute);
	return add_entry(dictionary, &dictionary->locations);
}

uint32_t otlp_stack(struct otlp_dictionary *dictionary, uint32_t stack_id)
{
	struct stack stack = profile_stack(dictionary->profile, stack_id);
	uint32_t *index = &dictionary->stack_of.items[stack_id];
	if (*index || !stack.depth)
		return *index;
	uint32_t *location_of = dictionary->location_of.items;
	for (size_t i = 0; i < stack.depth; i++)
		if (!location_of[stack.frames[i]])
			location_of[stack.frames[i]] = add_location(dictionary, stack.frames[i]);
	size_t locations = protobuf_begin(&dictionary->entry, STACK_LOCATION);
	for (size_t i = stack.depth; i--;)
		protobuf_varint(&dictionary->entry, location_of[stack.frames[i]]);
	protobuf_end(&dictionary->entry, locations);
	*index = add_entry(dictionary, &dictionary->stacks);
	return *index;
}

uint32_t otlp_link(struct otlp_dictionary *dictionary, uint32_t context)
{
	struct span_ids ids;
	return span_ids_of(dictionary->profile, context, &ids)
		       ? intern_add(&dictionary->links, &ids, sizeof(ids))
		       : 0;
}

static void put_table(struct byte_vec *out, uint32_t field, const struct intern *table)
{
	for (size_t i = 0; i < intern_count(table); i++)
		protobuf_bytes(out, field, intern_data(table, i), intern_size(table, i));
}

void otlp_dictionary_put(const struct otlp_dictionary *dictionary, struct byte_vec *out)
{
	put_table(out, TABLE_MAPPING, &dictionary->mappings);
	put_table(out, TABLE_LOCATION, &dictionary->locations);
	put_table(out, TABLE_FUNCTION, &dictionary->functions);
	for (size_t i = 0; i < intern_count(&dictionary->links); i++) {
		const struct span_ids *link = intern_data(&dictionary->links, i);
		size_t start = protobuf_begin(out, TABLE_LINK);
		protobuf_bytes(out, LINK_TRACE_ID, link->trace_id, sizeof(link->trace_id));
		protobuf_bytes(out, LINK_SPAN_ID, link->span_id, sizeof(link->span_id));
		protobuf_end(out, start);
	}
	put_table(out, TABLE_STRING, &dictionary->strings);
	put_table(out, TABLE_ATTRIBUTE, &dictionary->attributes);
	put_table(out, TABLE_STACK, &dictionary->stacks);
}
