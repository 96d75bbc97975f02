#include "store/clickhouse/spans.h"

#include "base/alloc.h"
#include "format/pprof.h"
#include "store/backend.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/scope.h"
#include "store/spans.h"

#include <inttypes.h>

// Windows that start in the same second come as one row, which bounds the rows of a large fleet.
#define START_SECOND "intDiv(start_ns, 1000000000)"
// This bounds the length of a statement. The windows of further headers are not left out.
#define MAX_LACKING_HEADERS 4000

struct reading {
	const struct store_query *query;
	struct profile *result;
	struct scope scope;
	struct map labels; // the result's label set, by the id of a group of series
	struct spans spans;
	struct map lacking; // the hashes of the headers that lack the query's `recorded_event`
	char *is_lacking;   // a condition for the windows with such a header, or NULL if none has
};

static void cleanup_reading(struct reading *reading)
{
	scope_clear(&reading->scope);
	map_clear(&reading->labels);
	spans_clear(&reading->spans);
	map_clear(&reading->lacking);
	free(reading->is_lacking);
}

static void read_header(void *context, struct reader *row)
{
	struct reading *reading = context;
	CLEANUP(profile_destroy) struct profile *header = profile_create(RESOLUTION_NONE);
	struct row_text pprof = row_get_text(row);
	uint64_t hash = row_get_u64(row);
	if (!error_discard(pprof_decode(pprof.data, pprof.size, pprof.size, header)) &&
	    !profile_find_event(header, reading->query->recorded_event) &&
	    reading->lacking.count < MAX_LACKING_HEADERS)
		map_insert(&reading->lacking, hash);
}

static char *match_headers(const struct map *hashes)
{
	char *text = NULL;
	size_t size, count = 0;
	FILE *out = open_memstream(&text, &size);
	fputs("cityHash64(header) IN (", out);
	MAP_FOREACH(hash, hashes)
		fprintf(out, "%s%" PRIu64, count++ ? "," : "", hash->key);
	fputc(')', out);
	fclose(out);
	return text;
}

// Finds the windows that did not record the query's `recorded_event`. A roll-up does not say which
// of its totals came from such a window, so the single windows around each are read instead.
static struct error *find_lacking_windows(struct reading *reading)
{
	struct scope *scope = &reading->scope;
	SCOPE_FOREACH(shard, scope)
	shard_ask(shard, "SELECT header, cityHash64(header) FROM %s GROUP BY header",
		  shard->sources[SOURCE_WINDOWS]);
	struct error *err = readers_read(&scope->readers, read_header, reading);
	if (err || !reading->lacking.count)
		return err;
	reading->is_lacking = match_headers(&reading->lacking);
	SCOPE_FOREACH(shard, scope)
	{
		CLEANUP(free) char *times = plan_condition(&shard->plan, PLAN_ROLL_UPS, BY_TIME);
		if (plan_has(&shard->plan, PLAN_ROLL_UPS))
			shard_ask(shard,
				  "SELECT min(start_ns) FROM %s.windows WHERE %s AND %s GROUP BY "
				  "intDiv(start_ns, %" PRIu64 ")",
				  scope->database, times, reading->is_lacking,
				  tier_span_ns(TIER_TEN_MINUTES));
	}
	err = readers_fetch(&scope->readers);
	SCOPE_FOREACH(shard, scope)
	{
		CLEANUP(vec_free) struct u64_vec times_ns = {0};
		shard_numbers(shard, &times_ns);
		scope_avoid_roll_ups(scope, shard, &times_ns);
	}
	return err;
}

// A condition for the rows of the single windows that count. The caller frees it.
static char *counted_windows(const struct reading *reading, const struct shard_reader *shard)
{
	CLEANUP(free) char *times = plan_condition(&shard->plan, PLAN_WINDOWS, BY_TIME);
	if (!reading->is_lacking)
		return TAKE(times);
	return xasprintf(
		"%s AND window_id NOT IN (SELECT window_id FROM %s.windows WHERE %s AND %s)", times,
		reading->scope.database, times, reading->is_lacking);
}

static void read_group(void *context, struct reader *row)
{
	struct reading *reading = context;
	uint64_t group = row_get_u64(row);
	uint32_t labels = 0;
	// Keys and values come in turn.
	for (size_t count = row_get_length(row) / 2; count; count--) {
		CLEANUP(free) char *key = row_get_string(row);
		CLEANUP(free) char *value = row_get_string(row);
		if (store_query_keeps_label(reading->query, key))
			labels = profile_set_label(reading->result, labels, key, value);
	}
	map_insert(&reading->labels, group)->number = labels;
}

static struct error *select_groups(struct reading *reading)
{
	struct scope *scope = &reading->scope;
	SCOPE_FOREACH(shard, scope)
	shard_ask(shard,
		  "SELECT grouping_id, arrayMap(i -> i %% 2 ? keys[intDiv(i, 2) + 1] : "
		  "texts[intDiv(i, 2)], arrayEnumerate(arrayConcat(keys, texts))) FROM "
		  "(SELECT %s AS grouping_id, any(label_keys) AS keys, "
		  "any(label_values) AS texts FROM %s WHERE %s GROUP BY grouping_id)",
		  scope->group, shard->sources[SOURCE_SERIES], scope->labels);
	return readers_read(&scope->readers, read_group, reading);
}

static void read_span(void *context, struct reader *row)
{
	struct reading *reading = context;
	const union map_value *labels = map_find(&reading->labels, row_get_u64(row));
	uint64_t start_ns = row_get_u64(row), end_ns = row_get_u64(row);
	// A group is unknown if its first window arrived during this query.
	if (labels)
		spans_add_labels(&reading->spans, reading->result, labels->number, start_ns,
				 end_ns);
}

// Writes the clauses from FROM on, which group the rows of a table of totals into one row for each
// process.
static char *group_totals(const struct reading *reading, const struct shard_reader *shard,
			  enum plan_part part)
{
	const struct scope *scope = &reading->scope;
	bool is_rolled = part == PLAN_ROLL_UPS;
	CLEANUP(free)
	char *times = is_rolled ? plan_condition(&shard->plan, part, BY_SPAN)
				: counted_windows(reading, shard);
	return xasprintf("FROM %s.%s ANY LEFT JOIN (SELECT id AS series, %s AS chosen_id, "
			 "has(label_keys, '" LABEL_PID "') AS has_pid FROM %s WHERE %s) AS chosen "
			 "USING series WHERE %s AND %s AND %s AND grouping_id != 0 GROUP BY "
			 "grouping_id, if(ifNull(has_pid, 0) AND %d, 0, intDiv(%s, 1000000000))",
			 scope->database, is_rolled ? "rolled_totals" : "totals", scope->group,
			 shard->sources[SOURCE_SERIES], scope->labels, times, scope->event,
			 scope->service, store_query_keeps_label(scope->query, LABEL_PID),
			 is_rolled ? "first_ns" : "start_ns");
}

// Only `windows` knows when a single window ends.
static void ask_for_spans(const struct reading *reading, struct shard_reader *shard)
{
	CLEANUP(free) char *clauses = group_totals(reading, shard, PLAN_WINDOWS);
	CLEANUP(free)
	char *spans = xasprintf("SELECT ifNull(chosen_id, 0) AS grouping_id, min(start_ns) AS "
				"first_ns, argMax(window_id, start_ns) AS last_id %s",
				clauses);
	CLEANUP(free) char *times = plan_condition(&shard->plan, PLAN_WINDOWS, BY_TIME);
	shard_ask(
		shard,
		"SELECT grouping_id, first_ns, ifNull(end_ns, 0) FROM (%s) AS spans ANY LEFT JOIN "
		"(SELECT window_id AS last_id, end_ns FROM %s.windows WHERE %s AND window_id IN "
		"(SELECT last_id FROM (%s))) AS ends USING last_id ORDER BY first_ns",
		spans, reading->scope.database, times, spans);
}

static struct error *select_spans(struct reading *reading)
{
	struct scope *scope = &reading->scope;
	SCOPE_FOREACH(shard, scope)
	{
		if (!plan_has(&shard->plan, PLAN_ROLL_UPS))
			continue;
		CLEANUP(free) char *clauses = group_totals(reading, shard, PLAN_ROLL_UPS);
		shard_ask(
			shard,
			"SELECT ifNull(chosen_id, 0) AS grouping_id, min(first_ns) AS earliest_ns, "
			"max(end_ns) %s ORDER BY earliest_ns",
			clauses);
	}
	struct error *err = readers_read(&scope->readers, read_span, reading);
	if (err)
		return err;
	SCOPE_FOREACH(shard, scope)
	ask_for_spans(reading, shard);
	return readers_read(&scope->readers, read_span, reading);
}

// The roll-ups of ten minutes list the times that their windows cover, and outlive their samples.
static void ask_for_windows(const struct reading *reading, struct shard_reader *shard)
{
	const struct scope *scope = &reading->scope;
	CLEANUP(free) char *windows = counted_windows(reading, shard);
	CLEANUP(free) char *roll_ups = plan_condition(&shard->plan, PLAN_ROLL_UPS, BY_TIME);
	CLEANUP(free)
	char *rolled = xasprintf(" UNION ALL SELECT first_ns, last_ns FROM %s.roll_ups "
				 "ARRAY JOIN starts AS first_ns, ends AS last_ns WHERE %s",
				 scope->database, roll_ups);
	shard_ask(shard,
		  "SELECT first_ns, last_ns FROM (SELECT min(start_ns) AS first_ns, max(end_ns) AS "
		  "last_ns FROM %s.windows WHERE %s GROUP BY " START_SECOND "%s) ORDER BY first_ns",
		  scope->database, windows, plan_has(&shard->plan, PLAN_ROLL_UPS) ? rolled : "");
}

// If the step is finer than the resolution that is still kept, all of a bucket's time must go into
// the step that has its samples.
static uint64_t step_at(const struct shard_reader *shard, uint64_t step_ns, uint64_t start_ns)
{
	for (enum tier tier = shard->plan.rounded_to; step_ns && tier > TIER_WINDOWS; tier--)
		if (start_ns < shard->ledger.horizons_ns[tier - 1])
			return MAX(step_ns, tier_span_ns(tier));
	return step_ns;
}

static struct error *select_windows(struct reading *reading)
{
	struct scope *scope = &reading->scope;
	SCOPE_FOREACH(shard, scope)
	ask_for_windows(reading, shard);
	struct error *err = readers_fetch(&scope->readers);
	SCOPE_FOREACH(shard, scope)
	{
		CLEANUP(vec_free) struct u64_vec times = {0}; // starts and ends in turn
		shard_numbers(shard, &times);
		for (size_t i = 0; i + 1 < times.count; i += 2)
			spans_add_window(
				&reading->spans, reading->result,
				step_at(shard, reading->query->resolution_ns, times.items[i]),
				times.items[i], times.items[i + 1]);
	}
	return err;
}

struct error *clickhouse_spans(const struct cluster *cluster, const struct store_query *query,
			       struct profile *result)
{
	CLEANUP(reading) struct reading reading = {query, result};
	struct error *err = scope_init(&reading.scope, cluster, query);
	if (!err && query->recorded_event)
		err = find_lacking_windows(&reading);
	err = err ?: select_groups(&reading);
	err = err ?: select_spans(&reading);
	err = err ?: select_windows(&reading);
	return err ?: store_query_check(query, result);
}
