#include "store/clickhouse/schema.h"

#include "store/clickhouse/sql.h"

#include <errno.h>
#include <inttypes.h>

#define DETAIL_NAMES "day, service, start_ns, window_id, position, label_keys, label_values, "

const struct table_spec schema_tables[TABLE_COUNT] = {
	[TABLE_FRAMES] = {"frames", "day, id, name, signature, file, library, line, kind"},
	[TABLE_STACKS] = {"stacks", "day, service, id, frames"},
	[TABLE_SERIES] = {"series", "day, event, service, id, unit, period, weighted, label_keys, "
				    "label_values"},
	[TABLE_SAMPLES] =
		{"samples",
		 "day, event, service, start_ns, window_id, series, count, weight, stack"},
	[TABLE_TOTALS] = {"totals",
			  "day, event, service, start_ns, window_id, series, count, weight"},
	[TABLE_WINDOWS] = {"windows",
			   "day, start_ns, window_id, end_ns, loss_causes, loss_counts, header"},
	[TABLE_DISTRIBUTIONS] =
		{"distributions", DETAIL_NAMES
		 "stack, kind, estimated, longest_start_ns, sum_ns, max_ns, buckets, counts"},
	[TABLE_PAUSES] =
		{"pauses", DETAIL_NAMES
		 "stack, late_keys, late_values, began_ns, duration_ns, reach_ns, cause, gc_cause"},
	[TABLE_CONTEXT_SAMPLES] = {"context_samples", DETAIL_NAMES
				   "stack, context_keys, context_values, event, count, weight"},
	[TABLE_REQUESTS] = {"requests", DETAIL_NAMES
			    "context_keys, context_values, began_ns, duration_ns, queued_ns, "
			    "running_ns, runnable_ns, throttled_ns, blocked_ns, flags"},
};

// One statement of a migration. It must be safe to repeat, since the version is recorded after it.
struct step {
	uint64_t version;
	const char *verb, *table, *rest;
};

#define CREATE "CREATE TABLE IF NOT EXISTS"
#define DAILY(key) " ENGINE = ReplacingMergeTree PARTITION BY day ORDER BY (" key ")"
#define DETAIL_COLUMNS \
	"(day Date, service String, start_ns UInt64, window_id UInt64, position UInt32, " \
	"label_keys Array(String), label_values Array(String), "
#define DETAIL_KEY "service, start_ns, window_id, position"

// Released steps never change: a new version appends its own.
static const struct step steps[] = {
	{1, CREATE, "layouts",
	 "(since_ns UInt64, shards UInt64, cluster String) "
	 "ENGINE = ReplacingMergeTree ORDER BY (since_ns, shards, cluster)"},
	{1, CREATE, "frames",
	 "(day Date, id UInt64, name String, signature String, file String, library String, "
	 "line UInt32, kind String)" DAILY("id")},
	{1, CREATE, "stacks",
	 "(day Date, service String, id UInt64, frames Array(UInt64))" DAILY("service, id")},
	{1, CREATE, "series",
	 "(day Date, event String, service String, id UInt64, unit String, period UInt64, "
	 "weighted UInt8, label_keys Array(String), label_values Array(String))" DAILY(
		 "event, service, id")},
	{1, CREATE, "samples",
	 "(day Date, event String, service String, start_ns UInt64, window_id UInt64, "
	 "series UInt64, count UInt64, weight UInt64, stack UInt64)" DAILY(
		 "event, service, start_ns, window_id, series, stack")},
	{1, CREATE, "totals",
	 "(day Date, event String, service String, start_ns UInt64, window_id UInt64, "
	 "series UInt64, count UInt64, weight UInt64)" DAILY(
		 "event, service, start_ns, window_id, series")},
	{1, CREATE, "windows",
	 "(day Date, start_ns UInt64, window_id UInt64, end_ns UInt64, loss_causes Array(String), "
	 "loss_counts Array(UInt64), header String)" DAILY("start_ns, window_id")},
	{2, CREATE, "distributions",
	 DETAIL_COLUMNS
	 "stack UInt64, kind String, estimated UInt8, longest_start_ns UInt64, sum_ns UInt64, "
	 "max_ns UInt64, buckets Array(UInt16), counts Array(UInt64))" DAILY("kind, " DETAIL_KEY)},
	{2, CREATE, "pauses",
	 DETAIL_COLUMNS
	 "stack UInt64, late_keys Array(String), late_values Array(String), began_ns UInt64, "
	 "duration_ns UInt64, reach_ns UInt64, cause String, gc_cause String)" DAILY(DETAIL_KEY)},
	{2, CREATE, "context_samples",
	 DETAIL_COLUMNS "stack UInt64, context_keys Array(String), context_values Array(String), "
			"event String, count UInt64, weight UInt64)" DAILY(DETAIL_KEY)},
	{2, CREATE, "requests",
	 DETAIL_COLUMNS
	 "context_keys Array(String), context_values Array(String), began_ns UInt64, duration_ns "
	 "UInt64, queued_ns UInt64, running_ns UInt64, runnable_ns UInt64, throttled_ns UInt64, "
	 "blocked_ns UInt64, flags UInt64)" DAILY(DETAIL_KEY)},
};

#define LATEST_VERSION (steps[ARRAY_SIZE(steps) - 1].version)

static struct error *read_version(struct client *node, const char *database, uint64_t *ret)
{
	CLEANUP(vec_free) struct u64_vec found = {0};
	struct error *err =
		sql_numbers(node, &found, "SELECT max(version) FROM %s.versions", database);
	if (err && err->errnum != ENOENT)
		return err;
	error_discard(err);
	*ret = found.count ? found.items[0] : 0;
	if (*ret <= LATEST_VERSION)
		return NULL;
	return error_hint(
		error_create("database %s is from a newer Smolder: its schema has version "
			     "%" PRIu64 ", and this one reads up to %" PRIu64,
			     database, *ret, LATEST_VERSION),
		"upgrade Smolder");
}

struct error *schema_check(struct client *node, const char *database, bool *ret_has_details)
{
	uint64_t version = 0;
	struct error *err = read_version(node, database, &version);
	*ret_has_details = version >= 2;
	if (err || version)
		return err;
	return error_hint(error_create("database %s holds no store", database),
			  "`smolder serve` creates its tables");
}

static struct error *apply_steps(struct client *node, const char *database, uint64_t from_version)
{
	struct error *err = sql_execute(node, "CREATE DATABASE IF NOT EXISTS %s", database);
	if (!err)
		err = sql_execute(node,
				  CREATE " %s.versions (version UInt64) "
					 "ENGINE = ReplacingMergeTree ORDER BY version",
				  database);
	for (const struct step *step = steps; !err && step < steps + ARRAY_SIZE(steps); step++)
		if (step->version > from_version)
			err = sql_execute(node, "%s %s.%s %s", step->verb, database, step->table,
					  step->rest);
	if (err)
		return err;
	return sql_execute(node, "INSERT INTO %s.versions SELECT toUInt64(%" PRIu64 ")", database,
			   LATEST_VERSION);
}

struct error *schema_migrate(struct client *node, const char *database, const char *cluster)
{
	uint64_t version = 0;
	struct error *err = read_version(node, database, &version);
	if (!err && version < LATEST_VERSION)
		err = apply_steps(node, database, version);
	for (enum table table = 0; cluster && !err && table < TABLE_COUNT; table++) {
		const char *name = schema_tables[table].name;
		err = sql_execute(node,
				  CREATE " %s.%s" DISTRIBUTED_SUFFIX " AS %s.%s "
					 "ENGINE = Distributed('%s', '%s', '%s')",
				  database, name, database, name, cluster, database, name);
	}
	return err;
}
