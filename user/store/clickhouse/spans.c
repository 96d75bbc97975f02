#include "store/clickhouse/spans.h"

#include "base/alloc.h"
#include "store/backend.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/scope.h"
#include "store/clickhouse/sql.h"
#include "store/spans.h"

// Windows that start in the same second come as one row, which bounds the rows of a large fleet.
#define START_SECOND "intDiv(start_ns, 1000000000)"

struct reading {
	const struct store_query *query;
	struct profile *result;
	struct client *node;
	struct scope scope;
	struct map labels; // the result's label set, by the id of a group of series
	struct spans spans;
};

static void cleanup_reading(struct reading *reading)
{
	client_destroy(reading->node);
	scope_clear(&reading->scope);
	map_clear(&reading->labels);
	spans_clear(&reading->spans);
}

#define SELECT(reading, read_row, ...) \
	sql_select((reading)->node, \
		   &(struct sql_select){(reading)->query->deadline_ns, \
					(reading)->query->max_memory, read_row, reading}, \
		   __VA_ARGS__)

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
	const struct scope *scope = &reading->scope;
	return SELECT(
		reading, read_group,
		"SELECT grouping_id, arrayMap(i -> i %% 2 ? keys[intDiv(i, 2) + 1] : "
		"texts[intDiv(i, 2)], arrayEnumerate(arrayConcat(keys, texts))) FROM "
		"(SELECT %s AS grouping_id, any(label_keys) AS keys, any(label_values) AS texts "
		"FROM %s.series%s WHERE %s AND %s AND %s AND %s GROUP BY grouping_id)",
		scope->group, scope->database, scope->suffix, scope->days, scope->event,
		scope->service, scope->labels);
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

// A process takes one row, with its first and its last window. Only `windows` knows their ends.
static struct error *select_spans(struct reading *reading)
{
	const struct scope *scope = &reading->scope;
	CLEANUP(free)
	char *spans = xasprintf(
		"SELECT grouping_id, min(start_ns) AS first_ns, argMax(window_id, start_ns) AS "
		"last_id "
		"FROM %s.totals%s ANY LEFT JOIN (SELECT id AS series, %s AS grouping_id, "
		"has(label_keys, '" LABEL_PID
		"') AS has_pid FROM %s.series WHERE %s AND %s AND %s AND %s) "
		"AS chosen USING series WHERE %s AND %s AND %s AND grouping_id != 0 "
		"GROUP BY grouping_id, if(has_pid AND %d, 0, " START_SECOND ")",
		scope->database, scope->suffix, scope->group, scope->database, scope->days,
		scope->event, scope->service, scope->labels, scope->times, scope->event,
		scope->service, store_query_keeps_label(reading->query, LABEL_PID));
	return SELECT(reading, read_span,
		      "SELECT grouping_id, first_ns, end_ns FROM (%s) AS spans ANY LEFT JOIN "
		      "(SELECT window_id AS last_id, end_ns FROM %s.windows%s WHERE %s AND "
		      "window_id GLOBAL IN "
		      "(SELECT last_id FROM (%s))) AS ends USING last_id ORDER BY first_ns",
		      spans, scope->database, scope->suffix, scope->times, spans);
}

static void read_windows(void *context, struct reader *row)
{
	struct reading *reading = context;
	uint64_t start_ns = row_get_u64(row), end_ns = row_get_u64(row);
	spans_add_window(&reading->spans, reading->result, reading->query->resolution_ns, start_ns,
			 end_ns);
}

static struct error *select_windows(struct reading *reading)
{
	const struct scope *scope = &reading->scope;
	return SELECT(reading, read_windows,
		      "SELECT min(start_ns) AS first_ns, max(end_ns) FROM %s.windows%s WHERE %s "
		      "GROUP BY " START_SECOND " ORDER BY first_ns",
		      scope->database, scope->suffix, scope->times);
}

struct error *clickhouse_spans(const struct cluster *cluster, const struct store_query *query,
			       struct profile *result)
{
	CLEANUP(reading) struct reading reading = {query, result};
	struct error *err = cluster_connect(cluster, NULL, &reading.node);
	err = err ?: scope_init(&reading.scope, cluster, reading.node, query);
	err = err ?: select_groups(&reading);
	err = err ?: select_spans(&reading);
	err = err ?: select_windows(&reading);
	return err ?: store_query_check(query, result);
}
