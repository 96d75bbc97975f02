// Adds the details that a query selects from a window's chunks to its result.
#include "store/sqlite/chunks.h"
#include "store/sqlite/records.h"

// Reads one chunk. An id that the chunk's `needs` do not cover fails its bytes.
struct chunk_reader {
	struct record_decoder *decoder;
	struct chunk chunk;
	uint64_t window_start_ns, base_ns;
	struct byte_vec texts;	  // the values, each with a NUL
	struct u64_vec values;	  // where each starts in `texts`
	struct label_texts pairs; // of all contexts
	struct u64_vec contexts;  // where each ends in `pairs`
	struct label_texts labels;
};

static void cleanup_chunk_reader(struct chunk_reader *reader)
{
	VEC_FREE(&reader->texts);
	VEC_FREE(&reader->values);
	VEC_FREE(&reader->pairs);
	VEC_FREE(&reader->contexts);
	VEC_FREE(&reader->labels);
}

static uint64_t read_number(struct chunk_reader *reader)
{
	return reader_uleb(&reader->chunk.bytes);
}

static uint64_t read_below(struct chunk_reader *reader, uint64_t limit)
{
	uint64_t number = read_number(reader);
	if (number >= limit)
		reader_fail(&reader->chunk.bytes);
	return number;
}

static uint32_t read_tag(struct chunk_reader *reader)
{
	return read_below(reader, reader->chunk.needs.tags);
}

static uint32_t read_node(struct chunk_reader *reader)
{
	return read_below(reader, reader->chunk.needs.nodes);
}

static bool has_failed(const struct chunk_reader *reader)
{
	return reader->chunk.bytes.failed;
}

static const char *read_text(struct chunk_reader *reader)
{
	uint32_t tag = read_tag(reader);
	return has_failed(reader) ? "" : records_text(reader->decoder, tag);
}

static void read_value(struct chunk_reader *reader)
{
	uint64_t head = read_number(reader);
	struct reader bytes = reader_slice(&reader->chunk.bytes, head >> 1);
	VEC_PUSH(&reader->values, reader->texts.count);
	while (reader_left(&bytes)) {
		static const char digits[] = "0123456789abcdef";
		uint8_t byte = reader_u8(&bytes);
		if (head & 1)
			VEC_PUSH(&reader->texts, digits[byte >> 4]);
		VEC_PUSH(&reader->texts, head & 1 ? digits[byte & 15] : byte);
	}
	VEC_PUSH(&reader->texts, 0);
}

static void read_context(struct chunk_reader *reader)
{
	for (uint64_t left = read_number(reader); left && !has_failed(reader); left--) {
		const char *key = read_text(reader);
		uint64_t value = read_below(reader, reader->values.count);
		if (!has_failed(reader))
			VEC_PUSH(&reader->pairs,
				 {key, (char *)reader->texts.items + reader->values.items[value]});
	}
	VEC_PUSH(&reader->contexts, reader->pairs.count);
}

// The result borrows its items.
static struct label_texts read_context_index(struct chunk_reader *reader)
{
	uint64_t index = read_below(reader, reader->contexts.count);
	if (has_failed(reader) || !reader->pairs.count)
		return (struct label_texts){0};
	uint64_t first = index ? reader->contexts.items[index - 1] : 0;
	return (struct label_texts){reader->pairs.items + first,
				    reader->contexts.items[index] - first};
}

static bool is_needed(const struct chunk_reader *reader, enum detail kind)
{
	return !has_failed(reader) && reader->decoder->details->needed & 1U << kind;
}

static void read_sample(struct chunk_reader *reader)
{
	struct record_decoder *decoder = reader->decoder;
	uint32_t event_tag = read_tag(reader), labels = read_tag(reader);
	struct label_texts context = read_context_index(reader);
	uint32_t node = read_node(reader);
	struct sample sample = {reader->window_start_ns, .count = read_number(reader)};
	sample.weight = read_number(reader);
	if (!is_needed(reader, DETAIL_CONTEXTS))
		return;
	// The window's tallies have named the event already.
	uint32_t event = decoder->events.items[event_tag];
	records_labels(decoder, labels, &reader->labels);
	if (!event || event == UNSELECTED ||
	    !details_context_matters(decoder->details, &reader->labels, &context))
		return;
	sample.event = event - 1;
	sample.stack = records_stack(decoder, node);
	details_move_sample(decoder->details, sample, &reader->labels, &context);
}

static void read_request(struct chunk_reader *reader)
{
	const struct details *details = reader->decoder->details;
	uint32_t labels = read_tag(reader);
	struct label_texts context = read_context_index(reader);
	struct request request = {chunk_unpack_time(read_number(reader), reader->base_ns)};
	request.duration_ns = read_number(reader);
	request.queued_ns = read_number(reader);
	request.running_ns = read_number(reader);
	request.runnable_ns = read_number(reader);
	request.throttled_ns = read_number(reader);
	request.blocked_ns = read_number(reader);
	request.flags = read_number(reader);
	if (!is_needed(reader, DETAIL_REQUESTS))
		return;
	records_labels(reader->decoder, labels, &reader->labels);
	if (!details_select(details, DETAIL_REQUESTS, &reader->labels, &context))
		return;
	request.labels = details_all_labels(details, &reader->labels);
	request.context = details_all_labels(details, &context);
	profile_add_request(details->result, &request);
}

static void read_pause(struct chunk_reader *reader)
{
	struct record_decoder *decoder = reader->decoder;
	uint32_t labels = read_tag(reader), late_labels = read_tag(reader),
		 node = read_node(reader);
	const char *cause = read_text(reader), *gc_cause = read_text(reader);
	struct pause pause = {chunk_unpack_time(read_number(reader), reader->base_ns)};
	pause.duration_ns = read_number(reader);
	pause.reach_ns = read_number(reader);
	if (!is_needed(reader, DETAIL_PAUSES))
		return;
	records_labels(decoder, labels, &reader->labels);
	if (!details_select(decoder->details, DETAIL_PAUSES, &reader->labels, NULL))
		return;
	pause.labels = details_all_labels(decoder->details, &reader->labels);
	records_labels(decoder, late_labels, &reader->labels);
	pause.late_labels = details_all_labels(decoder->details, &reader->labels);
	pause.late_stack = records_stack(decoder, node);
	pause.cause = profile_add_string(decoder->details->result, cause);
	pause.gc_cause = profile_add_string(decoder->details->result, gc_cause);
	details_add_pause(decoder->details, &pause);
}

static void read_rows(struct chunk_reader *reader)
{
	static void (*const lists[])(struct chunk_reader *) = {
		read_value, read_context, read_sample, read_request, read_pause};
	reader->base_ns = read_number(reader);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (uint64_t left = read_number(reader); left && !has_failed(reader); left--)
			lists[i](reader);
}

static void add_distribution(struct chunk_reader *reader, struct distribution row)
{
	struct record_decoder *decoder = reader->decoder;
	struct dictionary_mark needs = reader->chunk.needs;
	if (row.kind >= needs.tags || row.labels >= needs.tags || row.stack >= needs.nodes) {
		reader_fail(&reader->chunk.bytes);
		return;
	}
	row.kind = distribution_kind_from_name(records_text(decoder, row.kind));
	enum detail kind = detail_of_distribution(row.kind);
	if (row.kind == DISTRIBUTION_KIND_COUNT || !is_needed(reader, kind) ||
	    !records_select_labels(decoder, kind, row.labels, &row.labels))
		return;
	row.stack = records_stack(decoder, row.stack);
	profile_add_distribution(decoder->details->result, &row);
}

static void read_distributions(struct chunk_reader *reader)
{
	uint64_t time_ns = 0;
	for (struct distribution row;
	     chunk_read_distribution(&reader->chunk.bytes, &time_ns, &row);) {
		add_distribution(reader, row);
		histogram_clear(&row.histogram);
	}
}

bool records_decode_chunks(struct record_decoder *decoder, const struct byte_vec *chunks,
			   uint64_t start_ns)
{
	const unsigned of_distributions = 1U << DETAIL_ENDPOINTS | 1U << DETAIL_WAITS;
	struct reader list = reader_over(chunks->items, chunks->count);
	for (struct chunk chunk; chunk_next(&list, &chunk);) {
		CLEANUP(chunk_reader) struct chunk_reader reader = {decoder, chunk, start_ns};
		if (chunk.type == CHUNK_DISTRIBUTIONS &&
		    decoder->details->needed & of_distributions)
			read_distributions(&reader);
		else if (chunk.type == CHUNK_ROWS && decoder->details->needed & ~of_distributions)
			read_rows(&reader);
		if (has_failed(&reader))
			return false;
	}
	return true;
}
