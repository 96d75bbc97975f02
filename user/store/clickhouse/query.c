#include "store/clickhouse/query.h"

#include "base/alloc.h"
#include "base/text.h"
#include "format/pprof.h"
#include "profile/model/copy.h"
#include "store/backend.h"
#include "store/clickhouse/lookup.h"
#include "store/clickhouse/missing.h"
#include "store/clickhouse/read_details.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/rows.h"
#include "store/clickhouse/scope.h"

#include <inttypes.h>

#define MAX_WARNINGS 32
#define MARKER_DAMAGED "[damaged]"
// Two values of a sum's group are special. A join fills in the first where a series is missing.
#define GROUP_WITHOUT_SERIES 0
#define GROUP_UNSELECTED 1

// A row of the sums, as it arrives.
struct sum {
	uint64_t time_ns, group, stack, series, count, weight;
};

// The keys of the maps are ClickHouse's ids. A value is 0 until its row has been read, and then is
// one more than what the field's comment says.
struct answer {
	const struct store_query *query;
	struct profile *result;
	struct scope scope;
	VEC(struct sum) sums;
	struct map groups;    // a series that represents the group, without the added 1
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

static struct error *read_answers(struct answer *answer,
				  void (*read_row)(void *answer, struct reader *row))
{
	return readers_read(&answer->scope.readers, read_row, answer)
		       ?: store_query_check(answer->query, answer->result);
}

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

// The query uses ifNull because a login's profile may make the join fill in NULL, and may forbid
// changing that setting.
static struct error *select_sums(struct answer *answer)
{
	struct scope *scope = &answer->scope;
	const struct store_query *query = answer->query;
	uint64_t step_ns = query->resolution_ns;
	CLEANUP(free)
	char *time = xasprintf("start_ns - start_ns %% %" PRIu64, step_ns);
	SCOPE_FOREACH(shard, scope)
	shard_ask(shard,
		  "SELECT toUInt64(%s) AS bucket, ifNull(grouping_id, %d) AS chosen_id, %s, "
		  "any(series), sum(count), sum(weight) FROM %s AS sums ANY LEFT JOIN "
		  "(SELECT id AS series, if(%s, %s, toUInt64(%d)) AS grouping_id FROM %s) "
		  "AS chosen USING series WHERE chosen_id != %d GROUP BY chosen_id%s%s",
		  step_ns ? time : "0", GROUP_WITHOUT_SERIES,
		  query->without_stacks ? "toUInt64(0)" : "stack",
		  shard->sources[query->without_stacks ? SOURCE_TOTALS : SOURCE_SAMPLES],
		  scope->labels, scope->group, GROUP_UNSELECTED, shard->sources[SOURCE_SERIES],
		  GROUP_UNSELECTED, step_ns ? ", bucket" : "",
		  query->without_stacks ? "" : ", stack");
	return read_answers(answer, read_sum);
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
static void ask_for_losses(const struct scope *scope, struct shard_reader *shard)
{
	CLEANUP(free) char *windows = plan_condition(&shard->plan, PLAN_WINDOWS, BY_TIME);
	CLEANUP(free) char *roll_ups = plan_condition(&shard->plan, PLAN_ROLL_UPS, BY_SPAN);
	CLEANUP(free)
	char *rolled = xasprintf(" UNION ALL SELECT cause, lost AS once FROM %s.rolled_windows "
				 "FINAL WHERE %s AND cause != ''",
				 scope->database, roll_ups);
	shard_ask(shard,
		  "SELECT cause, sum(once) FROM (SELECT cause, any(lost) AS once FROM %s.windows "
		  "ARRAY JOIN loss_causes AS cause, loss_counts AS lost WHERE %s "
		  "GROUP BY window_id, cause%s) GROUP BY cause ORDER BY cause",
		  scope->database, windows, plan_has(&shard->plan, PLAN_ROLL_UPS) ? rolled : "");
}

static struct error *select_windows(struct answer *answer)
{
	SCOPE_FOREACH(shard, &answer->scope)
	shard_ask(shard,
		  "SELECT header, min(first_ns) AS earliest_ns, max(end_ns), "
		  "cityHash64(header) FROM %s GROUP BY header ORDER BY earliest_ns, header",
		  shard->sources[SOURCE_WINDOWS]);
	struct error *err = read_answers(answer, read_header);
	if (err)
		return err;
	SCOPE_FOREACH(shard, &answer->scope)
	ask_for_losses(&answer->scope, shard);
	return read_answers(answer, read_loss);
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

static struct error *select_names(struct answer *answer)
{
	struct scope *scope = &answer->scope;
	const struct lookup lookups[] = {
		{&answer->series, TABLE_SERIES,
		 "event, unit, period, weighted, label_keys, label_values", "1", read_series},
		{&answer->stacks, TABLE_STACKS, "frames", scope->service, read_stack},
		{&answer->frames, TABLE_FRAMES, "name, signature, file, library, line, kind", "1",
		 read_frame},
	};
	struct error *err = NULL;
	for (size_t i = 0; !err && i < ARRAY_SIZE(lookups); i++)
		err = lookup_run(&lookups[i], scope, answer)
			      ?: store_query_check(answer->query, answer->result);
	return err;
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
	struct scope *scope = &answer.scope;
	struct error *err =
		scope_init(scope, cluster, query) ?: details_init(&answer.details, query, result);
	err = err
		      ?: detail_rows_select(&answer.detail_rows, &answer.details, scope,
					    &answer.stacks);
	err = err ?: select_sums(&answer) ?: select_windows(&answer);
	err = err ?: select_names(&answer) ?: add_samples(&answer);
	err = err ?: missing_find_windows(&answer.missing, scope, damage);
	if (!err)
		scope_warn(scope, result);
	return err;
}
