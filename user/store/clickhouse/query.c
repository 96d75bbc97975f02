#include "store/clickhouse/query.h"

#include "base/alloc.h"
#include "base/text.h"
#include "format/pprof.h"
#include "profile/model/copy.h"
#include "store/backend.h"
#include "store/clickhouse/missing.h"
#include "store/clickhouse/read_details.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/rows.h"
#include "store/clickhouse/scope.h"
#include "store/clickhouse/sql.h"

#include <inttypes.h>

#define IDS_PER_LOOKUP (SQL_MAX_QUERY_BYTES / 32)
#define MAX_WARNINGS 32
#define MARKER_DAMAGED "[damaged]"
// Two values of a sum's group have a meaning of their own. The first is what a join fills in.
#define GROUP_WITHOUT_SERIES 0
#define GROUP_UNSELECTED 1

// A row of the sums, as it arrives.
struct sum {
	uint64_t time_ns, group, stack, series, count, weight;
};

// The maps are by ClickHouse's ids. A value is 0 until its row was read, and then one more than
// what is said here.
struct answer {
	const struct store_query *query;
	struct profile *result;
	struct client *node;
	struct scope scope;
	VEC(struct sum) sums;
	struct map groups;    // the one series that stands for each, as it is
	struct map series;    // the result's event << 32 | its labels
	struct map stacks;    // an index into `paths`
	struct map frames;    // the result's frame
	struct u64_vec paths; // for each stack its depth and its frames
	struct missing missing;
	struct details details;
	struct detail_rows detail_rows;
};

static void cleanup_answer(struct answer *answer)
{
	client_destroy(answer->node);
	scope_clear(&answer->scope);
	VEC_FREE(&answer->sums);
	map_clear(&answer->groups);
	map_clear(&answer->series);
	map_clear(&answer->stacks);
	map_clear(&answer->frames);
	VEC_FREE(&answer->paths);
	missing_clear(&answer->missing);
	details_clear(&answer->details);
	detail_rows_clear(&answer->detail_rows);
}

#define SELECT(answer, read_row, ...) \
	(sql_select((answer)->node, \
		    &(struct sql_select){(answer)->query->deadline_ns, \
					 (answer)->query->max_memory, read_row, answer}, \
		    __VA_ARGS__) \
		 ?: store_query_check((answer)->query, (answer)->result))

static void read_sum(void *context, struct reader *row)
{
	struct answer *answer = context;
	const void *bytes = reader_bytes(row, sizeof(struct sum));
	if (!bytes)
		return;
	struct sum sum;
	memcpy(&sum, bytes, sizeof(sum));
	if (sum.group == GROUP_WITHOUT_SERIES) {
		answer->missing.has_series = true;
		return;
	}
	union map_value *series = map_insert(&answer->groups, sum.group);
	if (!series->number) {
		series->number = sum.series;
		map_insert(&answer->series, sum.series);
	}
	sum.series = series->number;
	if (!answer->query->without_stacks)
		map_insert(&answer->stacks, sum.stack);
	VEC_PUSH(&answer->sums, sum);
}

// A window's rows are all on one shard, so each shard joins with its own table of series.
static struct error *select_sums(struct answer *answer)
{
	const struct scope *scope = &answer->scope;
	const struct store_query *query = answer->query;
	uint64_t step_ns = query->resolution_ns;
	CLEANUP(free)
	char *time = xasprintf("start_ns - start_ns %% %" PRIu64, step_ns);
	return SELECT(answer, read_sum,
		      "SELECT toUInt64(%s) AS bucket, grouping_id, %s, any(series), sum(count), "
		      "sum(weight) FROM %s.%s%s FINAL ANY LEFT JOIN "
		      "(SELECT id AS series, if(%s, %s, toUInt64(%d)) AS grouping_id "
		      "FROM %s.series WHERE %s AND %s AND %s) AS chosen USING series "
		      "WHERE %s AND %s AND %s AND grouping_id != %d GROUP BY grouping_id%s%s",
		      step_ns ? time : "0", query->without_stacks ? "toUInt64(0)" : "stack",
		      scope->database, query->without_stacks ? "totals" : "samples", scope->suffix,
		      scope->labels, scope->group, GROUP_UNSELECTED, scope->database, scope->days,
		      scope->event, scope->service, scope->times, scope->event, scope->service,
		      GROUP_UNSELECTED, step_ns ? ", bucket" : "",
		      query->without_stacks ? "" : ", stack");
}

static void read_header(void *context, struct reader *row)
{
	struct answer *answer = context;
	CLEANUP(profile_destroy) struct profile *header = profile_create(RESOLUTION_NONE);
	struct row_text pprof = row_get_text(row);
	bool is_damaged = error_discard(pprof_decode(pprof.data, pprof.size, pprof.size, header));
	header->start_ns = row_get_u64(row);
	header->end_ns = row_get_u64(row);
	uint64_t hash = row_get_u64(row);
	if (is_damaged) {
		VEC_PUSH(&answer->missing.headers, hash);
		header->events.count = header->warnings.count = header->properties.count = 0;
	}
	const char *wanted = answer->query->event;
	if (wanted) {
		const struct event *event = profile_find_event(header, wanted);
		if (event)
			header->events.items[0] = *event;
		header->events.count = event != NULL;
	}
	if (answer->result->warnings.count >= MAX_WARNINGS)
		header->warnings.count = 0;
	profile_merge_header(answer->result, header);
}

static void read_loss(void *context, struct reader *row)
{
	struct answer *answer = context;
	CLEANUP(free) char *cause = row_get_string(row);
	profile_add_loss(answer->result, cause, row_get_u64(row));
}

// Few windows have losses, so grouping by window is cheaper than FINAL.
static struct error *select_windows(struct answer *answer)
{
	const struct scope *scope = &answer->scope;
	return SELECT(answer, read_header,
		      "SELECT header, min(start_ns) AS first_ns, max(end_ns), cityHash64(header) "
		      "FROM %s.windows%s WHERE %s "
		      "GROUP BY header ORDER BY first_ns, header",
		      scope->database, scope->suffix, scope->times)
		       ?: SELECT(answer, read_loss,
				 "SELECT cause, sum(once) FROM (SELECT cause, any(lost) AS once "
				 "FROM %s.windows%s ARRAY JOIN loss_causes AS cause, loss_counts "
				 "AS lost "
				 "WHERE %s GROUP BY window_id, cause) GROUP BY cause ORDER BY "
				 "cause",
				 scope->database, scope->suffix, scope->times);
}

static void read_series(void *context, struct reader *row)
{
	struct answer *answer = context;
	union map_value *known = map_insert(&answer->series, row_get_u64(row));
	CLEANUP(free) char *name = row_get_string(row);
	CLEANUP(free) char *unit = row_get_string(row);
	struct event event = {.name = name, .period = row_get_u64(row)};
	event.weighted = reader_u8(row);
	for (size_t i = 0; i < ARRAY_SIZE(unit_names); i++)
		if (text_equals(unit_names[i], unit))
			event.unit = i;

	size_t count = row_get_length(row);
	struct reader keys = *row;
	for (size_t i = 0; i < count; i++)
		row_get_text(row);
	if (row_get_length(row) != count)
		reader_fail(row);
	uint32_t labels = 0;
	for (size_t i = 0; i < count; i++) {
		CLEANUP(free) char *key = row_get_string(&keys), *value = row_get_string(row);
		if (store_query_keeps_label(answer->query, key))
			labels = profile_set_label(answer->result, labels, key, value);
	}
	known->number = ((uint64_t)profile_add_event(answer->result, &event) << 32 | labels) + 1;
}

static void read_stack(void *context, struct reader *row)
{
	struct answer *answer = context;
	union map_value *known = map_insert(&answer->stacks, row_get_u64(row));
	size_t depth = row_get_length(row);
	struct reader frames = reader_slice(row, depth * sizeof(uint64_t));
	if (known->number)
		return;
	known->number = answer->paths.count + 1;
	VEC_PUSH(&answer->paths, depth);
	while (depth--) {
		uint64_t frame = row_get_u64(&frames);
		map_insert(&answer->frames, frame);
		VEC_PUSH(&answer->paths, frame);
	}
}

static uint32_t read_string(struct profile *result, struct reader *row)
{
	struct row_text text = row_get_text(row);
	return profile_add_bytes(result, text.data, text.size);
}

static void read_frame(void *context, struct reader *row)
{
	struct answer *answer = context;
	union map_value *known = map_insert(&answer->frames, row_get_u64(row));
	struct frame frame = {.name = read_string(answer->result, row)};
	frame.signature = read_string(answer->result, row);
	frame.file = read_string(answer->result, row);
	frame.library = read_string(answer->result, row);
	frame.line = reader_le(row, sizeof(frame.line));
	CLEANUP(free) char *kind = row_get_string(row);
	frame.kind = frame_kind_from_name(kind);
	known->number = profile_add_frame(answer->result, &frame) + 1;
}

struct lookup {
	const char *table, *columns, *condition;
	void (*read_row)(void *answer, struct reader *row);
};

// Reads the rows whose ids are the keys of `wanted`. They go as one string, which ClickHouse parses
// far faster than a list of numbers.
static struct error *look_up(struct answer *answer, const struct map *wanted, struct lookup lookup)
{
	const struct scope *scope = &answer->scope;
	CLEANUP(vec_free) struct u64_vec ids = {0};
	MAP_FOREACH(entry, wanted)
		VEC_PUSH(&ids, entry->key);
	struct error *err = NULL;
	for (size_t first = 0; !err && first < ids.count; first += IDS_PER_LOOKUP) {
		CLEANUP(free) char *list = NULL;
		size_t size;
		FILE *out = open_memstream(&list, &size);
		for (size_t i = first; i < MIN(ids.count, first + IDS_PER_LOOKUP); i++)
			fprintf(out, "%s%" PRIu64, i > first ? "," : "", ids.items[i]);
		fclose(out);
		err = SELECT(answer, lookup.read_row,
			     "SELECT id, %s FROM %s.%s%s WHERE %s AND %s AND id IN "
			     "(SELECT toUInt64(arrayJoin(splitByChar(',', '%s')))) LIMIT 1 BY id",
			     lookup.columns, scope->database, lookup.table, scope->suffix,
			     scope->days, lookup.condition, list);
	}
	return err;
}

static struct error *select_names(struct answer *answer)
{
	const char *service = answer->scope.service;
	struct lookup series = {"series", "event, unit, period, weighted, label_keys, label_values",
				service, read_series};
	struct lookup stacks = {"stacks", "frames", service, read_stack};
	struct lookup frames = {"frames", "name, signature, file, library, line, kind", "1",
				read_frame};
	return look_up(answer, &answer->series, series)
		       ?: look_up(answer, &answer->stacks, stacks) ?: look_up(answer, &answer->frames, frames);
}

// Afterwards `stacks` holds the result's stacks. A marker stands for each name that is lost, so
// that the totals stay right.
static void add_stacks(struct answer *answer)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	MAP_FOREACH(stack, &answer->stacks) {
		static const uint64_t no_path[] = {0};
		bool is_whole = stack->value.number;
		const uint64_t *path =
			is_whole ? &answer->paths.items[stack->value.number - 1] : no_path;
		frames.count = 0;
		if (!is_whole)
			VEC_PUSH(&frames, profile_add_marker(answer->result, MARKER_DAMAGED));
		for (size_t i = 1; i <= path[0]; i++) {
			uint64_t frame = map_find(&answer->frames, path[i])->number;
			is_whole &= frame != 0;
			VEC_PUSH(&frames,
				 frame ? frame - 1
				       : profile_add_marker(answer->result, MARKER_DAMAGED));
		}
		if (!is_whole)
			VEC_PUSH(&answer->missing.stacks, stack->key);
		stack->value.number = profile_add_stack(answer->result, frames.items, frames.count);
	}
}

static struct error *add_samples(struct answer *answer)
{
	add_stacks(answer);
	VEC_FOREACH(sum, &answer->sums) {
		uint64_t series = map_find(&answer->series, sum->series)->number;
		answer->missing.has_series |= !series;
		if (!series)
			continue;
		struct sample sample = {sum->time_ns, sum->count, sum->weight,
					.event = (series - 1) >> 32,
					.labels = (uint32_t)(series - 1)};
		if (!answer->query->without_stacks)
			sample.stack = map_find(&answer->stacks, sum->stack)->number;
		profile_add_sample(answer->result, sample);
	}
	detail_rows_add(&answer->detail_rows, &answer->details, &answer->stacks);
	return details_finish(&answer->details) ?: store_query_check(answer->query, answer->result);
}

struct error *clickhouse_query(const struct cluster *cluster, const struct store_query *query,
			       struct profile *result, struct damage *damage)
{
	CLEANUP(answer) struct answer answer = {query, result};
	struct error *err = cluster_connect(cluster, NULL, &answer.node)
				    ?: scope_init(&answer.scope, cluster, answer.node, query);
	err = err ?: details_init(&answer.details, query, result);
	if (!err && cluster->has_details)
		err = detail_rows_select(&answer.detail_rows, &answer.details, &answer.scope,
					 answer.node, &answer.stacks);
	if (!err)
		err = select_sums(&answer) ?: select_windows(&answer);
	err = err ?: select_names(&answer) ?: add_samples(&answer);
	return err ?: missing_find_windows(&answer.missing, &answer.scope, answer.node, damage);
}
