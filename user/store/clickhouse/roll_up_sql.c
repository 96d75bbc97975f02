#include "store/clickhouse/roll_up_sql.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/profile.h"

#include <inttypes.h>

// Stored rows have these hashes as keys. ClickHouse keeps the cityHash64 of a string the same in
// all releases.
#define HASH_OF_LABELS(prefix, keys, values) \
	"cityHash64(concat(" prefix ", arrayStringConcat(arraySort(arrayMap((k, v) -> " \
	"concat(k, '\\0', v), " keys ", " values ")), '\\0')))"
#define SERVICE_SERIES \
	"SELECT day, event, service, id AS series, unit, period, weighted, " \
	"arrayFilter(k -> NOT has({instance}, k), label_keys) AS kept_keys, " \
	"arrayFilter((v, k) -> NOT has({instance}, k), label_values, label_keys) AS " \
	"kept_values, " HASH_OF_LABELS( \
		"event, '\\0', unit, '\\0', toString(period), '\\0', toString(weighted), '\\0'", \
		"kept_keys", "kept_values") " AS merged FROM {db}.series WHERE {days}"

#define BUCKET "SELECT day, toUInt32({span_s}), start_ns - start_ns % {span_ns} AS bucket, "
#define SUMS "sum(count), sum(weight), "
#define SIZE "sum(count) + sum(weight) "
#define SAMPLES_FROM(table) \
	BUCKET "event, service, series, " SUMS "stack FROM {db}." table " FINAL " \
	       "WHERE {finer} GROUP BY day, bucket, event, service, series, stack"
#define SERVICE_SAMPLES_FROM(series, rows) \
	"SELECT day, toUInt32({span_s}), bucket, event, service, " series ", groupArray(c), " \
	"groupArray(w), groupArray(stack), sum(c) + sum(w) FROM (SELECT day, " \
	"start_ns - start_ns % {span_ns} AS bucket, event, service, " series ", stack, " \
	"sum(count) AS c, sum(weight) AS w FROM " rows \
	" GROUP BY day, bucket, event, service, " series \
	", stack) GROUP BY day, bucket, event, service, " series
#define DISTRIBUTIONS_FROM(labels, table) \
	"SELECT day, span, bucket, kind, service, stack, hash, keys, texts, is_estimated, " \
	"longest, total, most, tupleElement(histogram, 1), tupleElement(histogram, 2), " \
	"arraySum(tupleElement(histogram, 2)) FROM (SELECT day, toUInt32({span_s}) AS span, " \
	"start_ns - start_ns % {span_ns} AS bucket, kind, service, stack, " labels " AS hash, " \
	"any(label_keys) AS keys, any(label_values) AS texts, max(estimated) AS is_estimated, " \
	"argMax(longest_start_ns, max_ns) AS longest, sum(sum_ns) AS total, max(max_ns) AS most, " \
	"sumMap(buckets, counts) AS histogram FROM {db}." table " FINAL WHERE {finer} " \
	"GROUP BY day, bucket, kind, service, stack, hash)"

static const struct {
	const char *from_windows, *from_roll_ups;
} selects[TABLE_COUNT] = {
	[TABLE_ROLLED_SAMPLES] = {SAMPLES_FROM("samples"), SAMPLES_FROM("rolled_samples")},
	// Samples whose series is lost get the series 0, so that queries report them.
	[TABLE_SERVICE_SAMPLES] =
		{SERVICE_SAMPLES_FROM("merged",
				      "{db}.rolled_samples FINAL ANY LEFT JOIN "
				      "(SELECT series, merged FROM (" SERVICE_SERIES ")) AS known "
				      "USING series WHERE {own}"),
		 SERVICE_SAMPLES_FROM(
			 "series",
			 "(SELECT * FROM {db}.service_samples FINAL WHERE {finer}) "
			 "ARRAY JOIN counts AS count, weights AS weight, stacks AS stack")},
	[TABLE_SERVICE_SERIES] = {"SELECT day, event, service, merged, unit, period, weighted, "
				  "kept_keys, kept_values FROM (" SERVICE_SERIES ") "
				  "LIMIT 1 BY service, merged"},
	// A process counts as running between its windows, but a series without a pid does not. So
	// each window of such a series stays a piece of its own.
	[TABLE_ROLLED_TOTALS] =
		{BUCKET "event, service, series, " SUMS
			"if(series IN (SELECT id FROM {db}.series WHERE {days} AND NOT "
			"has(label_keys, '" LABEL_PID "')), start_ns, 0) AS piece, "
			"min(start_ns), max(end_ns), " SIZE
			"FROM {db}.totals FINAL ANY LEFT JOIN (SELECT window_id, end_ns "
			"FROM {db}.windows WHERE {finer}) AS ends USING window_id "
			"WHERE {finer} GROUP BY day, bucket, event, service, series, piece",
		 BUCKET "event, service, series, " SUMS "piece, min(first_ns), "
			"max(end_ns), " SIZE "FROM {db}.rolled_totals FINAL WHERE {finer} "
			"GROUP BY day, bucket, event, service, series, piece"},
	// Each window counts under the empty cause, and under each cause of its losses.
	[TABLE_ROLLED_WINDOWS] = {BUCKET
				  "header, cause, sum(lost), min(start_ns), max(end_ns), count() "
				  "FROM (SELECT day, start_ns, end_ns, header, "
				  "arrayPushFront(loss_causes, '') AS causes, "
				  "arrayPushFront(loss_counts, toUInt64(0)) AS amounts "
				  "FROM {db}.windows FINAL WHERE {finer}) "
				  "ARRAY JOIN causes AS cause, amounts AS lost "
				  "GROUP BY day, bucket, header, cause",
				  BUCKET
				  "header, cause, sum(lost), min(first_ns), max(end_ns), sum(size) "
				  "FROM {db}.rolled_windows FINAL WHERE {finer} "
				  "GROUP BY day, bucket, header, cause"},
	[TABLE_ROLLED_DISTRIBUTIONS] = {DISTRIBUTIONS_FROM(
						HASH_OF_LABELS("''", "label_keys", "label_values"),
						"distributions"),
					DISTRIBUTIONS_FROM("labels", "rolled_distributions")},
};

static char *list_instance_labels(void)
{
	size_t count = 0;
	while (schema_instance_labels[count])
		count++;
	CLEANUP(free) char *list = text_join(schema_instance_labels, count, "', '");
	return xasprintf("['%s']", list);
}

char *roll_up_select(const char *database, enum table table, enum tier tier,
		     const struct plan *finer)
{
	bool is_first = tier == TIER_TEN_MINUTES;
	const char *rest = is_first ? selects[table].from_windows : selects[table].from_roll_ups;
	if (!rest)
		return NULL;
	CLEANUP(free) char *span_s = xasprintf("%" PRIu64, schema_tiers[tier].span_s);
	CLEANUP(free) char *span_ns = xasprintf("%" PRIu64, tier_span_ns(tier));
	CLEANUP(free) char *days = plan_condition(finer, PLAN_ALL, BY_DAY);
	CLEANUP(free) char *times = plan_condition(finer, PLAN_ALL, is_first ? BY_TIME : BY_SPAN);
	CLEANUP(free) char *own = xasprintf("span_s = %s AND %s", span_s, times);
	CLEANUP(free) char *instance = list_instance_labels();
	const struct property fields[] = {
		{"{db}", database}, {"{span_s}", span_s}, {"{span_ns}", span_ns},  {"{days}", days},
		{"{finer}", times}, {"{own}", own},	  {"{instance}", instance}};

	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	while (*rest) {
		size_t i = 0;
		while (i < ARRAY_SIZE(fields) && !text_starts_with(rest, fields[i].key))
			i++;
		if (i == ARRAY_SIZE(fields)) {
			fputc(*rest++, out);
			continue;
		}
		fputs(fields[i].value, out);
		rest += strlen(fields[i].key);
	}
	fclose(out);
	return text;
}
