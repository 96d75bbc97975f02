#include "store/clickhouse/sources.h"

#include "base/alloc.h"

#define SUMS "series, count, weight"
#define SERIES "id, event, unit, period, weighted, label_keys, label_values"
#define DISTRIBUTION \
	"label_keys, label_values, stack, kind, estimated, longest_start_ns, sum_ns, max_ns, " \
	"buckets, counts"
#define OF_BUCKET "start_ns, start_ns AS window_id, "

struct half {
	const char *columns;
	enum table table;
};

static const struct source_spec {
	struct half windows, roll_ups;
	enum table of_services; // takes the place of the roll-ups' table where no instance matters
	bool has_event, has_service;
	bool is_summed; // so a row must not come twice
} specs[SOURCE_COUNT] = {
	[SOURCE_SAMPLES] = {{"start_ns, window_id, " SUMS ", stack", TABLE_SAMPLES},
			    {OF_BUCKET SUMS ", stack", TABLE_ROLLED_SAMPLES},
			    TABLE_SERVICE_SAMPLES,
			    true,
			    true,
			    true},
	[SOURCE_TOTALS] = {{"start_ns, window_id, " SUMS, TABLE_TOTALS},
			   {OF_BUCKET SUMS, TABLE_ROLLED_TOTALS},
			   TABLE_ROLLED_TOTALS,
			   true,
			   true,
			   true},
	[SOURCE_SERIES] = {{SERIES, TABLE_SERIES},
			   {SERIES, TABLE_SERIES},
			   TABLE_SERVICE_SERIES,
			   true,
			   true,
			   false},
	[SOURCE_WINDOWS] = {{"start_ns, window_id, header, start_ns AS first_ns, end_ns",
			     TABLE_WINDOWS},
			    {OF_BUCKET "header, first_ns, end_ns", TABLE_ROLLED_WINDOWS},
			    TABLE_ROLLED_WINDOWS,
			    false,
			    false,
			    false},
	[SOURCE_DISTRIBUTIONS] = {{DISTRIBUTION, TABLE_DISTRIBUTIONS},
				  {DISTRIBUTION, TABLE_ROLLED_DISTRIBUTIONS},
				  TABLE_ROLLED_DISTRIBUTIONS,
				  false,
				  true,
				  true},
};

static char *select_half(const struct scope *scope, const struct plan *plan,
			 const struct source_spec *spec, struct half half, enum plan_part part)
{
	static const enum plan_columns columns[] = {[LIFETIME_STORE] = BY_DAY,
						    [LIFETIME_WINDOWS] = BY_TIME,
						    [LIFETIME_RESOLUTION] = BY_SPAN};
	const struct table_spec *table = &schema_tables[half.table];
	CLEANUP(free)
	char *times = plan_condition(plan, part,
				     half.table == TABLE_SERVICE_SERIES ? FROM_DAY
									: columns[table->lifetime]);
	CLEANUP(free)
	char *rows = xasprintf("%s.%s%s WHERE %s AND %s AND %s", scope->database, table->name,
			       spec->is_summed ? " FINAL" : "", times,
			       spec->has_event ? scope->event : "1",
			       spec->has_service ? scope->service : "1");
	if (half.table != TABLE_SERVICE_SAMPLES)
		return xasprintf("SELECT %s FROM %s", half.columns, rows);
	return xasprintf(
		"SELECT %s FROM (SELECT start_ns, series, counts, weights, stacks FROM %s) "
		"ARRAY JOIN counts AS count, weights AS weight, stacks AS stack",
		half.columns, rows);
}

static char *write_source(const struct scope *scope, const struct plan *plan,
			  const struct source_spec *spec)
{
	struct half rolled = spec->roll_ups;
	if (!scope->needs_instances)
		rolled.table = spec->of_services;
	bool is_one = rolled.table == spec->windows.table || !plan_has(plan, PLAN_ROLL_UPS);
	CLEANUP(free)
	char *first =
		select_half(scope, plan, spec, spec->windows, is_one ? PLAN_ALL : PLAN_WINDOWS);
	if (is_one)
		return xasprintf("(%s)", first);
	CLEANUP(free) char *second = select_half(scope, plan, spec, rolled, PLAN_ROLL_UPS);
	return xasprintf("(%s UNION ALL %s)", first, second);
}

void sources_write(const struct scope *scope, struct shard_reader *shard)
{
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		free(shard->sources[source]);
		shard->sources[source] = write_source(scope, &shard->plan, &specs[source]);
	}
}
