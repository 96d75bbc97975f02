#include "store/sqlite/records.h"

#include "base/text.h"
#include "store/backend.h"
#include "store/sqlite/chunks.h"

static struct reader read_record(const struct intern *records, uint32_t id)
{
	return reader_over(intern_data(records, id), intern_size(records, id));
}

static uint32_t decode_frame(struct record_decoder *decoder, uint32_t id)
{
	uint32_t *known = &decoder->frames.items[id];
	if (!*known) {
		struct reader record = read_record(&decoder->dictionary->frames, id);
		struct frame_text frame = {.kind = frame_kind_from_name(reader_string(&record))};
		frame.name = reader_string(&record);
		frame.signature = reader_string(&record);
		frame.file = reader_string(&record);
		frame.library = reader_string(&record);
		frame.line = reader_uleb(&record);
		*known = profile_add_frame_text(decoder->details->result, &frame) + 1;
	}
	return *known - 1;
}

uint32_t records_stack(struct record_decoder *decoder, uint32_t leaf)
{
	if (decoder->details->query->without_stacks)
		return 0;
	uint32_t *known = &decoder->stacks.items[leaf];
	if (!*known) {
		const struct node *nodes = decoder->dictionary->nodes.items;
		size_t depth = 0;
		for (uint32_t node = leaf; node; node = nodes[node].parent)
			depth++;
		VEC_EXTEND(&decoder->path, depth);
		for (uint32_t node = leaf, level = depth; node; node = nodes[node].parent)
			decoder->path.items[--level] = decode_frame(decoder, nodes[node].frame);
		*known =
			profile_add_stack(decoder->details->result, decoder->path.items, depth) + 1;
	}
	return *known - 1;
}

const char *records_text(const struct record_decoder *decoder, uint32_t tag)
{
	struct reader record = read_record(&decoder->dictionary->tags, tag);
	reader_u8(&record);
	return reader_string(&record);
}

void records_labels(const struct record_decoder *decoder, uint32_t tag, struct label_texts *ret)
{
	struct reader record = read_record(&decoder->dictionary->tags, tag);
	reader_u8(&record);
	ret->count = 0;
	while (reader_left(&record)) {
		const char *key = reader_string(&record);
		VEC_PUSH(ret, {key, reader_string(&record)});
	}
}

bool records_select_labels(struct record_decoder *decoder, enum detail kind, uint32_t tag,
			   uint32_t *ret)
{
	VEC_EXTEND(&decoder->label_sets[kind], (size_t)tag + 1);
	uint32_t *known = &decoder->label_sets[kind].items[tag];
	if (!*known) {
		CLEANUP(vec_free) struct label_texts labels = {0};
		records_labels(decoder, tag, &labels);
		*known = details_select(decoder->details, kind, &labels, NULL)
				 ? details_kept_labels(decoder->details, &labels) + 1
				 : UNSELECTED;
	}
	*ret = *known - 1;
	return *known != UNSELECTED;
}

static uint32_t decode_event(struct record_decoder *decoder, struct reader record)
{
	struct event event = {.name = reader_string(&record)};
	uint64_t unit = reader_uleb(&record);
	event.unit = unit <= UNIT_BYTES ? unit : UNIT_EVENTS;
	event.period = reader_uleb(&record);
	event.weighted = reader_uleb(&record);
	const char *wanted = decoder->details->query->event;
	if (wanted && !text_equals(wanted, event.name))
		return UNSELECTED;
	return profile_add_event(decoder->details->result, &event) + 1;
}

// Adds to the result's header. Only an event is remembered, since losses must add up.
static void decode_subject(struct record_decoder *decoder, const struct tally *tally)
{
	struct profile *result = decoder->details->result;
	struct reader record = read_record(&decoder->dictionary->tags, tally->subject);
	enum tag_kind kind = reader_u8(&record);
	if (kind == TAG_EVENT) {
		decoder->events.items[tally->subject] = decode_event(decoder, record);
		return;
	}
	const char *text = reader_string(&record);
	if (kind == TAG_LOSS)
		profile_add_loss(result, text, tally->count);
	else if (kind == TAG_WARNING && result->warnings.count < MAX_RESULT_WARNINGS)
		profile_warn(result, "%s", text);
	else if (kind == TAG_PROPERTY)
		profile_merge_property(result, text, reader_string(&record));
}

static void decode_tally(struct record_decoder *decoder, const struct tally *tally,
			 uint64_t time_ns, uint64_t end_ns)
{
	const uint32_t *event = &decoder->events.items[tally->subject];
	if (!*event)
		decode_subject(decoder, tally);
	if (!*event || *event == UNSELECTED || !(tally->count || tally->weight))
		return;
	uint32_t labels;
	if (!records_select_labels(decoder, DETAIL_CONTEXTS, tally->labels, &labels))
		return;
	if (decoder->details->query->spans) {
		spans_add_labels(&decoder->spans, decoder->details->result, labels, time_ns,
				 end_ns);
		return;
	}
	uint32_t stack = records_stack(decoder, tally->node);
	profile_add_sample(
		decoder->details->result,
		(struct sample){time_ns, tally->count, tally->weight, *event - 1, stack, labels});
}

bool records_fit(const struct tallies *tallies, struct dictionary_mark size, bool with_stacks)
{
	VEC_FOREACH(tally, tallies)
		if (tally->subject >= size.tags || tally->labels >= size.tags ||
		    (tally->node >= size.nodes && with_stacks))
			return false;
	struct reader chunks = reader_over(tallies->chunks.items, tallies->chunks.count);
	for (struct chunk chunk; chunk_next(&chunks, &chunk);)
		if (chunk.needs.tags > size.tags || (chunk.needs.nodes > size.nodes && with_stacks))
			return false;
	return true;
}

// A window has a tally for each event that it recorded, even for an event without samples.
static bool has_recorded(const struct record_decoder *decoder, const struct tallies *tallies,
			 const char *event)
{
	VEC_FOREACH(tally, tallies) {
		struct reader record = read_record(&decoder->dictionary->tags, tally->subject);
		if (reader_u8(&record) == TAG_EVENT && text_equals(reader_string(&record), event))
			return true;
	}
	return false;
}

bool records_decode(struct record_decoder *decoder, const struct tallies *tallies,
		    uint64_t start_ns, uint64_t end_ns)
{
	struct dictionary_mark size = dictionary_mark(decoder->dictionary);
	if (!records_fit(tallies, size, !decoder->details->query->without_stacks))
		return false;
	const struct store_query *query = decoder->details->query;
	if (query->spans && query->recorded_event &&
	    !has_recorded(decoder, tallies, query->recorded_event))
		return true;
	VEC_EXTEND(&decoder->events, size.tags);
	VEC_EXTEND(&decoder->frames, size.frames);
	VEC_EXTEND(&decoder->stacks, size.nodes);
	VEC_FOREACH(tally, tallies)
		decode_tally(decoder, tally, start_ns, end_ns);
	struct profile *result = decoder->details->result;
	if (query->spans)
		spans_add_window(&decoder->spans, result, query->resolution_ns, start_ns, end_ns);
	result->start_ns = result->end_ns ? MIN(result->start_ns, start_ns) : start_ns;
	result->end_ns = MAX(result->end_ns, end_ns);
	return !decoder->details->needed ||
	       records_decode_chunks(decoder, &tallies->chunks, start_ns);
}

void record_decoder_clear(struct record_decoder *decoder)
{
	VEC_FREE(&decoder->events);
	for (enum detail kind = 0; kind < DETAIL_COUNT; kind++)
		VEC_FREE(&decoder->label_sets[kind]);
	VEC_FREE(&decoder->frames);
	VEC_FREE(&decoder->stacks);
	VEC_FREE(&decoder->path);
	spans_clear(&decoder->spans);
}
