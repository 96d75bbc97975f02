#include "store/clickhouse/spans.h"

#include "base/alloc.h"
#include "store/backend.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/scope.h"
#include "store/spans.h"

// Windows that start in the same second come as one row, which bounds the rows of a large fleet.
#define START_SECOND "intDiv(start_ns, 1000000000)"

struct reading {
	const struct store_query *query;
	struct profile *result;
	struct scope scope;
	struct map labels; // the result's label set, by the id of a group of series
	struct spans spans;
};

static void cleanup_reading(struct reading *reading)
{
	scope_clear(&reading->scope);
	map_clear(&reading->labels);
	spans_clear(&reading->spans);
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

// The clauses from FROM on, which group the rows of a table of totals so that a process takes one.
static char *group_totals(const struct scope *scope, const struct shard_reader *shard,
			  enum plan_part part)
{
	bool is_rolled = part == PLAN_ROLL_UPS;
	CLEANUP(free)
	char *times = plan_condition(&shard->plan, part, is_rolled ? BY_SPAN : BY_TIME);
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
static void ask_for_spans(const struct scope *scope, struct shard_reader *shard)
{
	CLEANUP(free) char *clauses = group_totals(scope, shard, PLAN_WINDOWS);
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
		spans, scope->database, times, spans);
}

static struct error *select_spans(struct reading *reading)
{
	struct scope *scope = &reading->scope;
	SCOPE_FOREACH(shard, scope)
	{
		if (!plan_has(&shard->plan, PLAN_ROLL_UPS))
			continue;
		CLEANUP(free) char *clauses = group_totals(scope, shard, PLAN_ROLL_UPS);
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
	ask_for_spans(scope, shard);
	return readers_read(&scope->readers, read_span, reading);
}

// The roll-ups of ten minutes list the times that their windows cover, and outlive their samples.
static void ask_for_windows(const struct scope *scope, struct shard_reader *shard)
{
	CLEANUP(free) char *windows = plan_condition(&shard->plan, PLAN_WINDOWS, BY_TIME);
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

// Where a step is finer than what is left, all of a bucket's time must go with its samples.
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
	ask_for_windows(scope, shard);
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
	err = err ?: select_groups(&reading);
	err = err ?: select_spans(&reading);
	err = err ?: select_windows(&reading);
	return err ?: store_query_check(query, result);
}
