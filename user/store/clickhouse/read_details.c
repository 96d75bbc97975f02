#include "store/clickhouse/read_details.h"

#include "base/text.h"
#include "store/backend.h"
#include "store/clickhouse/row_binary.h"

// Every row is read twice: as it arrives, to learn of its stack, and again to add it to the result.
// Each starts with its stack, its labels and a second label set.
struct row_reader {
	struct details *details;
	enum detail kind;
	struct map *stacks;
	struct byte_vec *kept; // in the first pass; NULL in the second

	struct intern texts; // of the row at hand
	struct label_texts labels, second;
	uint32_t stack; // of the result; only in the second pass
};

static void cleanup_row_reader(struct row_reader *reader)
{
	intern_clear(&reader->texts);
	VEC_FREE(&reader->labels);
	VEC_FREE(&reader->second);
}

static const char *read_text(struct row_reader *reader, struct reader *row)
{
	struct row_text text = row_get_text(row);
	return intern_data(&reader->texts, intern_add(&reader->texts, text.data, text.size));
}

static void read_labels(struct row_reader *reader, struct reader *row, struct label_texts *labels)
{
	labels->count = 0;
	for (size_t left = row_get_length(row); left; left--)
		VEC_PUSH(labels, {read_text(reader, row), ""});
	if (row_get_length(row) != labels->count)
		reader_fail(row);
	VEC_FOREACH(label, labels)
		label->value = read_text(reader, row);
}

// These read the rest of a row. They add it to the result if `adds` is set.

static void read_sample(struct row_reader *reader, struct reader *row, bool adds)
{
	struct profile *result = reader->details->result;
	const struct event *event = profile_find_event(result, read_text(reader, row));
	struct sample sample = {row_get_u64(row), .stack = reader->stack};
	sample.count = row_get_u64(row);
	sample.weight = row_get_u64(row);
	if (!adds || !event)
		return;
	sample.event = event - result->events.items;
	details_move_sample(reader->details, sample, &reader->labels, &reader->second);
}

static void read_request(struct row_reader *reader, struct reader *row, bool adds)
{
	struct request request = {row_get_u64(row)};
	request.duration_ns = row_get_u64(row);
	request.queued_ns = row_get_u64(row);
	request.running_ns = row_get_u64(row);
	request.runnable_ns = row_get_u64(row);
	request.throttled_ns = row_get_u64(row);
	request.blocked_ns = row_get_u64(row);
	request.flags = row_get_u64(row);
	if (!adds)
		return;
	request.labels = details_all_labels(reader->details, &reader->labels);
	request.context = details_all_labels(reader->details, &reader->second);
	profile_add_request(reader->details->result, &request);
}

static void read_pause(struct row_reader *reader, struct reader *row, bool adds)
{
	struct pause pause = {row_get_u64(row), .late_stack = reader->stack};
	pause.duration_ns = row_get_u64(row);
	pause.reach_ns = row_get_u64(row);
	const char *cause = read_text(reader, row), *gc_cause = read_text(reader, row);
	if (!adds)
		return;
	pause.cause = profile_add_string(reader->details->result, cause);
	pause.gc_cause = profile_add_string(reader->details->result, gc_cause);
	pause.labels = details_all_labels(reader->details, &reader->labels);
	pause.late_labels = details_all_labels(reader->details, &reader->second);
	details_add_pause(reader->details, &pause);
}

static void read_distribution(struct row_reader *reader, struct reader *row, bool adds)
{
	struct distribution sum = {reader->kind == DETAIL_WAITS ? DISTRIBUTION_WAITS
								: DISTRIBUTION_REQUESTS,
				   reader->stack, .estimated = reader_u8(row)};
	sum.longest_start_ns = row_get_u64(row);
	sum.histogram.sum_ns = row_get_u64(row);
	sum.histogram.max_ns = row_get_u64(row);
	size_t count = row_get_length(row);
	struct reader buckets = reader_slice(row, count * sizeof(uint16_t));
	if (row_get_length(row) != count)
		reader_fail(row);
	for (; count && !row->failed; count--)
		if (!histogram_add_bucket(&sum.histogram, reader_le(&buckets, sizeof(uint16_t)),
					  row_get_u64(row)))
			reader_fail(row);
	if (adds) {
		sum.labels = details_kept_labels(reader->details, &reader->labels);
		profile_add_distribution(reader->details->result, &sum);
	}
	histogram_clear(&sum.histogram);
}

#define LISTED "stack, label_keys, label_values, "
#define SUMMED \
	"stack, any(label_keys), any(label_values), emptyArrayString() AS no_keys, no_keys, " \
	"max(estimated), argMax(longest_start_ns, max_ns), sum(sum_ns), max(max_ns), " \
	"sumMap(buckets, counts)"

static const struct detail_source {
	enum table table;
	const char *columns;
	const char *condition; // or NULL for the query's event
	bool has_context, is_summed;
	void (*read)(struct row_reader *reader, struct reader *row, bool adds);
} sources[DETAIL_COUNT] = {
	[DETAIL_CONTEXTS] = {TABLE_CONTEXT_SAMPLES,
			     LISTED "context_keys, context_values, event, start_ns, count, weight",
			     NULL, true, false, read_sample},
	[DETAIL_REQUESTS] = {TABLE_REQUESTS,
			     "toUInt64(0), label_keys, label_values, context_keys, context_values, "
			     "began_ns, duration_ns, queued_ns, running_ns, runnable_ns, "
			     "throttled_ns, blocked_ns, flags",
			     "1", true, false, read_request},
	[DETAIL_ENDPOINTS] = {TABLE_DISTRIBUTIONS, SUMMED, "kind = 'requests'", false, true,
			      read_distribution},
	[DETAIL_WAITS] = {TABLE_DISTRIBUTIONS, SUMMED, "kind = 'waits'", false, true,
			  read_distribution},
	[DETAIL_PAUSES] = {TABLE_PAUSES,
			   LISTED "late_keys, late_values, began_ns, duration_ns, reach_ns, cause, "
				  "gc_cause",
			   "1", false, false, read_pause},
};

static bool is_selected(const struct row_reader *reader)
{
	if (reader->kind == DETAIL_CONTEXTS)
		return details_context_matters(reader->details, &reader->labels, &reader->second);
	return details_select(reader->details, reader->kind, &reader->labels,
			      sources[reader->kind].has_context ? &reader->second : NULL);
}

static void read_row(void *context, struct reader *row)
{
	struct row_reader *reader = context;
	if (intern_memory(&reader->texts) > 1 << 20)
		intern_clear(&reader->texts);
	const uint8_t *start = row->at;
	uint64_t stack = row_get_u64(row);
	bool has_stack = stack && !reader->details->query->without_stacks;
	read_labels(reader, row, &reader->labels);
	read_labels(reader, row, &reader->second);
	reader->stack = has_stack && !reader->kept ? map_find(reader->stacks, stack)->number : 0;
	sources[reader->kind].read(reader, row, !reader->kept);
	if (!reader->kept || row->failed || !is_selected(reader))
		return;
	VEC_APPEND(reader->kept, start, row->at - start);
	if (has_stack)
		map_insert(reader->stacks, stack);
}

// Writes SQL that leaves out the rows which a condition KEY=VALUE cannot select. That makes it
// quick to find one trace in a fleet.
static void write_equalities(const struct details *details, enum detail kind, FILE *out)
{
	VEC_FOREACH(condition, &details->conditions) {
		const struct where *where = *condition;
		if (where->op != WHERE_EQUAL || !*where->value ||
		    !detail_has_label(kind, where->key))
			continue;
		CLEANUP(free) char *value = sql_quote(where->value);
		fprintf(out, " AND (has(label_values, %s)", value);
		if (sources[kind].has_context)
			fprintf(out, " OR has(context_values, %s)", value);
		fputc(')', out);
	}
}

static void write_key(const char *before, const char *key, const char *after, FILE *out)
{
	CLEANUP(free) char *literal = sql_quote(key);
	fprintf(out, "%s%s%s", before, literal, after);
}

static void write_keys(const struct details *details, const char *before, const char *after,
		       FILE *out)
{
	VEC_FOREACH(key, &details->query->labels)
		write_key(before, *key, after, out);
	VEC_FOREACH(where, &details->conditions)
		write_key(before, (*where)->key, after, out);
}

static char *clauses_for(const struct details *details, enum detail kind)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	write_equalities(details, kind, out);
	if (kind == DETAIL_CONTEXTS && !(details->query->details & 1U << kind)) {
		fputs(" AND (0", out);
		write_keys(details, " OR has(context_keys, ", ")", out);
		fputc(')', out);
	}
	// Rows fall into one group only if neither the result nor a condition tells them apart.
	if (sources[kind].is_summed && details->query->all_labels) {
		fputs(" GROUP BY stack, cityHash64(label_keys, label_values)", out);
	} else if (sources[kind].is_summed) {
		fputs(" GROUP BY stack, cityHash64(kind", out);
		write_keys(details, ", label_values[indexOf(label_keys, ", ")]", out);
		fputc(')', out);
	}
	fclose(out);
	return text;
}

static void ask_for_rows(const struct scope *scope, struct shard_reader *shard,
			 const struct detail_source *source, const char *clauses)
{
	const char *condition = source->condition ?: scope->event;
	if (source->is_summed) {
		shard_ask(shard, "SELECT %s FROM %s WHERE %s%s", source->columns,
			  shard->sources[SOURCE_DISTRIBUTIONS], condition, clauses);
		return;
	}
	CLEANUP(free) char *windows = scope_kept_windows(scope, shard);
	shard_ask(shard, "SELECT %s FROM %s.%s FINAL WHERE %s AND %s AND %s%s", source->columns,
		  scope->database, schema_tables[source->table].name, windows, scope->service,
		  condition, clauses);
}

struct error *detail_rows_select(struct detail_rows *rows, struct details *details,
				 struct scope *scope, struct map *stacks)
{
	for (enum detail kind = 0; kind < DETAIL_COUNT; kind++) {
		if (!(details->needed & 1U << kind))
			continue;
		CLEANUP(row_reader)
		struct row_reader reader = {details, kind, stacks, &rows->kinds[kind]};
		CLEANUP(free) char *clauses = clauses_for(details, kind);
		// A database that no server has migrated yet has no details.
		SCOPE_FOREACH(shard, scope)
		if (shard_has(shard, sources[kind].table))
			ask_for_rows(scope, shard, &sources[kind], clauses);
		struct error *err = readers_read(&scope->readers, read_row, &reader);
		if (err)
			return err;
	}
	// One of these samples may have arrived late, so that the first plan's roll-ups lack it.
	return rows->kinds[DETAIL_CONTEXTS].count ? scope_plan(scope) : NULL;
}

void detail_rows_add(const struct detail_rows *rows, struct details *details, struct map *stacks)
{
	for (enum detail kind = 0; kind < DETAIL_COUNT; kind++) {
		CLEANUP(row_reader) struct row_reader reader = {details, kind, stacks};
		struct reader bytes = reader_over(rows->kinds[kind].items, rows->kinds[kind].count);
		while (reader_left(&bytes))
			read_row(&reader, &bytes);
	}
}

void detail_rows_clear(struct detail_rows *rows)
{
	for (enum detail kind = 0; kind < DETAIL_COUNT; kind++)
		VEC_FREE(&rows->kinds[kind]);
}
