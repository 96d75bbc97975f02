#include "store/sqlite/records.h"

#include "base/protobuf.h"
#include "store/sqlite/chunks.h"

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

static uint32_t encode_text(struct encoder *encoder, uint32_t string)
{
	return encode_note(encoder, TAG_TEXT, profile_string(encoder->profile, string), NULL);
}

static void encode_distributions(struct encoder *encoder, struct byte_vec *chunks)
{
	CLEANUP(vec_free) struct byte_vec bytes = {0};
	uint64_t time_ns = 0;
	VEC_FOREACH(source, &encoder->profile->distributions) {
		struct distribution row = *source;
		row.kind = encode_note(encoder, TAG_TEXT, distribution_kind_name(row.kind), NULL);
		row.labels = encode_labels(encoder, row.labels);
		row.stack = encode_stack(encoder, row.stack);
		chunk_write_distribution(&row, &time_ns, &bytes);
	}
	chunk_write(CHUNK_DISTRIBUTIONS, dictionary_mark(encoder->dictionary), &bytes, chunks);
}

// The lists of a CHUNK_ROWS, in their order.
enum list {
	LIST_VALUES,
	LIST_CONTEXTS,
	LIST_SAMPLES,
	LIST_REQUESTS,
	LIST_PAUSES,
	LIST_COUNT
};

struct row_lists {
	struct byte_vec bytes[LIST_COUNT];
	uint64_t sizes[LIST_COUNT];
	struct map values, contexts; // by their ids in the profile: the index in their list, plus 1
};

// Adds one item, which consists of these numbers, to a list.
#define ADD_ITEM(lists, list, ...) \
	({ \
		const uint64_t numbers_[] = {__VA_ARGS__}; \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(numbers_); i_++) \
			protobuf_varint(&(lists)->bytes[list], numbers_[i_]); \
		(lists)->sizes[list]++; \
	})

static uint8_t digit_value(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static uint64_t encode_value(struct encoder *encoder, struct row_lists *lists, uint32_t string)
{
	uint64_t *known = &map_insert(&lists->values, string)->number;
	if (!*known) {
		const char *text = profile_string(encoder->profile, string);
		size_t length = strlen(text);
		bool is_hex = length % 2 == 0 && strspn(text, "0123456789abcdef") == length;
		ADD_ITEM(lists, LIST_VALUES, is_hex ? length + 1 : 2 * length);
		for (size_t i = 0; i < length; i += 1 + is_hex)
			VEC_PUSH(&lists->bytes[LIST_VALUES],
				 is_hex ? digit_value(text[i]) << 4 | digit_value(text[i + 1])
					: text[i]);
		*known = lists->sizes[LIST_VALUES];
	}
	return *known - 1;
}

static uint64_t encode_context(struct encoder *encoder, struct row_lists *lists, uint32_t id)
{
	uint64_t *known = &map_insert(&lists->contexts, id)->number;
	if (!*known) {
		struct labels context = profile_labels(encoder->profile, id);
		struct byte_vec *out = &lists->bytes[LIST_CONTEXTS];
		ADD_ITEM(lists, LIST_CONTEXTS, context.count);
		for (size_t i = 0; i < context.count; i++) {
			protobuf_varint(out, encode_text(encoder, context.items[i].key));
			protobuf_varint(out, encode_value(encoder, lists, context.items[i].value));
		}
		*known = lists->sizes[LIST_CONTEXTS];
	}
	return *known - 1;
}

static void list_rows(struct encoder *encoder, struct row_lists *lists)
{
	const struct profile *profile = encoder->profile;
	VEC_FOREACH(sample, &profile->samples)
		if (sample->context)
			ADD_ITEM(lists, LIST_SAMPLES,
				 encode_event(encoder, &profile->events.items[sample->event]),
				 encode_labels(encoder, sample->labels),
				 encode_context(encoder, lists, sample->context),
				 encode_stack(encoder, sample->stack), sample->count,
				 sample->weight);
	VEC_FOREACH(request, &profile->requests)
		ADD_ITEM(lists, LIST_REQUESTS, encode_labels(encoder, request->labels),
			 encode_context(encoder, lists, request->context),
			 chunk_pack_time(request->start_ns, profile->start_ns),
			 request->duration_ns, request->queued_ns, request->running_ns,
			 request->runnable_ns, request->throttled_ns, request->blocked_ns,
			 request->flags);
	VEC_FOREACH(pause, &profile->pauses)
		ADD_ITEM(lists, LIST_PAUSES, encode_labels(encoder, pause->labels),
			 encode_labels(encoder, pause->late_labels),
			 encode_stack(encoder, pause->late_stack),
			 encode_text(encoder, pause->cause), encode_text(encoder, pause->gc_cause),
			 chunk_pack_time(pause->start_ns, profile->start_ns), pause->duration_ns,
			 pause->reach_ns);
}

static void encode_rows(struct encoder *encoder, struct byte_vec *chunks)
{
	struct row_lists lists = {0};
	list_rows(encoder, &lists);
	CLEANUP(vec_free) struct byte_vec bytes = {0};
	protobuf_varint(&bytes, encoder->profile->start_ns);
	uint64_t items = 0;
	for (enum list list = 0; list < LIST_COUNT; list++) {
		items += lists.sizes[list];
		protobuf_varint(&bytes, lists.sizes[list]);
		VEC_APPEND(&bytes, lists.bytes[list].items, lists.bytes[list].count);
		VEC_FREE(&lists.bytes[list]);
	}
	if (items)
		chunk_write(CHUNK_ROWS, dictionary_mark(encoder->dictionary), &bytes, chunks);
	map_clear(&lists.values);
	map_clear(&lists.contexts);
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
	encode_rows(&encoder, &out->chunks);
	encode_distributions(&encoder, &out->chunks);

	VEC_FREE(&encoder.frames);
	VEC_FREE(&encoder.stacks);
	VEC_FREE(&encoder.label_sets);
	VEC_FREE(&encoder.record);
}
