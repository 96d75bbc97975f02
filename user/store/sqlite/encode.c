#include "store/sqlite/records.h"

#include "base/protobuf.h"

// The vectors give the dictionary's id, plus one, for each id of the profile that was met.
struct encoder {
	const struct profile *profile;
	struct dictionary *dictionary;
	struct u32_vec frames, stacks, label_sets;
	struct byte_vec record; // the one being put together
};

static void add_text(struct encoder *encoder, const char *text)
{
	VEC_APPEND(&encoder->record, text, strlen(text) + 1);
}

static uint32_t finish_record(struct encoder *encoder, struct intern *records)
{
	uint32_t id = intern_add(records, encoder->record.items, encoder->record.count);
	encoder->record.count = 0;
	return id;
}

static uint32_t encode_frame(struct encoder *encoder, uint32_t id)
{
	uint32_t *known = &encoder->frames.items[id];
	if (!*known) {
		struct frame_text frame = profile_frame_text(encoder->profile, id);
		add_text(encoder, frame_kind_name(frame.kind));
		add_text(encoder, frame.name);
		add_text(encoder, frame.signature);
		add_text(encoder, frame.file);
		add_text(encoder, frame.library);
		protobuf_varint(&encoder->record, frame.line);
		*known = finish_record(encoder, &encoder->dictionary->frames) + 1;
	}
	return *known - 1;
}

static uint32_t encode_stack(struct encoder *encoder, uint32_t id)
{
	uint32_t *known = &encoder->stacks.items[id];
	if (!*known) {
		struct stack stack = profile_stack(encoder->profile, id);
		uint32_t node = 0;
		for (size_t i = 0; i < stack.depth; i++)
			node = dictionary_add_node(encoder->dictionary, node,
						   encode_frame(encoder, stack.frames[i]));
		*known = node + 1;
	}
	return *known - 1;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct property *)a)->key, ((const struct property *)b)->key);
}

static uint32_t encode_labels(struct encoder *encoder, uint32_t id)
{
	uint32_t *known = &encoder->label_sets.items[id];
	if (!*known) {
		const struct profile *profile = encoder->profile;
		struct labels labels = profile_labels(profile, id);
		CLEANUP(vec_free) VEC(struct property) pairs = {0};
		for (size_t i = 0; i < labels.count; i++)
			VEC_PUSH(&pairs, {profile_string(profile, labels.items[i].key),
					  profile_string(profile, labels.items[i].value)});
		VEC_SORT(&pairs, compare_keys);
		VEC_PUSH(&encoder->record, TAG_LABELS);
		VEC_FOREACH(pair, &pairs) {
			add_text(encoder, pair->key);
			add_text(encoder, pair->value);
		}
		*known = finish_record(encoder, &encoder->dictionary->tags) + 1;
	}
	return *known - 1;
}

static uint32_t encode_event(struct encoder *encoder, const struct event *event)
{
	VEC_PUSH(&encoder->record, TAG_EVENT);
	add_text(encoder, event->name);
	protobuf_varint(&encoder->record, event->unit);
	protobuf_varint(&encoder->record, event->period);
	protobuf_varint(&encoder->record, event->weighted);
	return finish_record(encoder, &encoder->dictionary->tags);
}

// `second` may be NULL.
static uint32_t encode_note(struct encoder *encoder, enum tag_kind kind, const char *first,
			    const char *second)
{
	VEC_PUSH(&encoder->record, kind);
	add_text(encoder, first);
	if (second)
		add_text(encoder, second);
	return finish_record(encoder, &encoder->dictionary->tags);
}

void records_encode(const struct profile *profile, struct dictionary *dictionary,
		    struct tallies *out)
{
	struct encoder encoder = {profile, dictionary};
	VEC_EXTEND(&encoder.frames, intern_count(&profile->frames));
	VEC_EXTEND(&encoder.stacks, intern_count(&profile->stacks));
	VEC_EXTEND(&encoder.label_sets, intern_count(&profile->label_sets));

	size_t first_event = out->count;
	VEC_FOREACH(event, &profile->events)
		VEC_PUSH(out, {encode_event(&encoder, event)});
	VEC_FOREACH(loss, &profile->losses)
		VEC_PUSH(out, {encode_note(&encoder, TAG_LOSS, loss->cause, NULL),
			       .count = loss->count});
	VEC_FOREACH(warning, &profile->warnings)
		VEC_PUSH(out, {encode_note(&encoder, TAG_WARNING, *warning, NULL)});
	VEC_FOREACH(property, &profile->properties)
		VEC_PUSH(out,
			 {encode_note(&encoder, TAG_PROPERTY, property->key, property->value)});
	VEC_FOREACH(sample, &profile->samples) {
		struct tally tally = {out->items[first_event + sample->event].subject,
				      .count = sample->count, .weight = sample->weight};
		tally.labels = encode_labels(&encoder, sample->labels);
		tally.node = encode_stack(&encoder, sample->stack);
		VEC_PUSH(out, tally);
	}

	VEC_FREE(&encoder.frames);
	VEC_FREE(&encoder.stacks);
	VEC_FREE(&encoder.label_sets);
	VEC_FREE(&encoder.record);
}
