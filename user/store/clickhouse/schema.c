#include "store/clickhouse/schema.h"

#include "base/text.h"

#define SERIES_COLUMNS \
	"day Date, event String, service String, id UInt64, unit String, period UInt64, " \
	"weighted UInt8, label_keys Array(String), label_values Array(String)"
#define SUM_COLUMNS \
	"day Date, event String, service String, start_ns UInt64, window_id UInt64, " \
	"series UInt64, count UInt64, weight UInt64"
#define DETAIL_COLUMNS \
	"day Date, service String, start_ns UInt64, window_id UInt64, position UInt32, " \
	"label_keys Array(String), label_values Array(String), "
#define DETAIL_KEY "service, start_ns, window_id, position"
#define HISTOGRAM_COLUMNS \
	"estimated UInt8, longest_start_ns UInt64, sum_ns UInt64, max_ns UInt64, " \
	"buckets Array(UInt16), counts Array(UInt64)"

// Each part that a query opens takes time, so the tables that long queries read are partitioned by
// month.
#define MONTH "toStartOfMonth(day)"
// A bucket only gains windows, so of two rows with one key, the one that sums more is the newer.
#define ROLLED_BY(version, columns, key) \
	LIFETIME_RESOLUTION, "day Date, span_s UInt32, start_ns UInt64, " columns, "span_s, " key, \
		"(span_s, if(span_s = 86400, " MONTH ", day))", version
#define ROLLED(columns, key) ROLLED_BY("size", columns ", size UInt64", key)
#define ROLLED_SUMS "event String, service String, series UInt64, count UInt64, weight UInt64, "
#define ROLLED_KEY "event, service, start_ns, series, "

// The definition of a table never changes once it has been released.
const struct table_spec schema_tables[TABLE_COUNT] = {
	[TABLE_FRAMES] = {"frames", LIFETIME_STORE,
			  "day Date, id UInt64, name String, signature String, file String, "
			  "library String, line UInt32, kind String",
			  "id", "day"},
	[TABLE_STACKS] = {"stacks", LIFETIME_STORE,
			  "day Date, service String, id UInt64, frames Array(UInt64)",
			  "service, id", "day"},
	[TABLE_SERIES] = {"series", LIFETIME_STORE, SERIES_COLUMNS, "event, service, id", "day"},
	[TABLE_SAMPLES] = {"samples", LIFETIME_WINDOWS, SUM_COLUMNS ", stack UInt64",
			   "event, service, start_ns, window_id, series, stack", "day"},
	[TABLE_TOTALS] = {"totals", LIFETIME_WINDOWS, SUM_COLUMNS,
			  "event, service, start_ns, window_id, series", "day"},
	[TABLE_WINDOWS] = {"windows", LIFETIME_WINDOWS,
			   "day Date, start_ns UInt64, window_id UInt64, end_ns UInt64, "
			   "loss_causes Array(String), loss_counts Array(UInt64), header String",
			   "start_ns, window_id", "day"},
	[TABLE_DISTRIBUTIONS] = {"distributions", LIFETIME_WINDOWS,
				 DETAIL_COLUMNS "stack UInt64, kind String, " HISTOGRAM_COLUMNS,
				 "kind, " DETAIL_KEY, "day"},
	[TABLE_ARRIVALS] = {"arrivals", LIFETIME_STORE,
			    "day Date, start_ns UInt64, windows UInt64, fingerprint UInt64",
			    "day, start_ns", MONTH, .sums = true},
	[TABLE_PAUSES] = {"pauses", LIFETIME_WINDOWS,
			  DETAIL_COLUMNS
			  "stack UInt64, late_keys Array(String), late_values Array(String), "
			  "began_ns UInt64, duration_ns UInt64, reach_ns UInt64, cause String, "
			  "gc_cause String",
			  DETAIL_KEY, "day"},
	[TABLE_CONTEXT_SAMPLES] = {"context_samples", LIFETIME_WINDOWS,
				   DETAIL_COLUMNS "stack UInt64, context_keys Array(String), "
						  "context_values Array(String), event String, "
						  "count UInt64, weight UInt64",
				   DETAIL_KEY, "day"},
	[TABLE_REQUESTS] = {"requests", LIFETIME_WINDOWS,
			    DETAIL_COLUMNS
			    "context_keys Array(String), context_values Array(String), "
			    "began_ns UInt64, duration_ns UInt64, queued_ns UInt64, "
			    "running_ns UInt64, runnable_ns UInt64, throttled_ns UInt64, "
			    "blocked_ns UInt64, flags UInt64",
			    DETAIL_KEY, "day"},
	[TABLE_ROLLED_SAMPLES] = {"rolled_samples", ROLLED_BY("weight", ROLLED_SUMS "stack UInt64",
							      ROLLED_KEY "stack")},
	// FINAL takes time for each row, and is the slowest part of a query. So all stacks of a
	// series share one row.
	[TABLE_SERVICE_SAMPLES] =
		{"service_samples",
		 ROLLED("event String, service String, series UInt64, counts Array(UInt64), "
			"weights Array(UInt64), stacks Array(UInt64)",
			"event, service, start_ns, series"),
		 .granularity = 32},
	[TABLE_SERVICE_SERIES] = {"service_series", LIFETIME_STORE, SERIES_COLUMNS,
				  "event, service, id", MONTH, "day", .granularity = 256},
	[TABLE_ROLLED_TOTALS] = {"rolled_totals",
				 ROLLED(ROLLED_SUMS "piece UInt64, first_ns UInt64, end_ns UInt64",
					ROLLED_KEY "piece")},
	[TABLE_ROLLED_WINDOWS] = {"rolled_windows",
				  ROLLED("header String, cause String, lost UInt64, "
					 "first_ns UInt64, end_ns UInt64",
					 "start_ns, header, cause")},
	[TABLE_ROLLED_DISTRIBUTIONS] = {"rolled_distributions",
					ROLLED("kind String, service String, stack UInt64, "
					       "labels UInt64, label_keys Array(String), "
					       "label_values Array(String), " HISTOGRAM_COLUMNS,
					       "kind, service, start_ns, stack, labels")},
	[TABLE_HORIZONS] = {"horizons", LIFETIME_STORE,
			    "span_s UInt32, start_ns UInt64, made_ns UInt64", "span_s, start_ns"},
	[TABLE_ROLL_UPS] = {"roll_ups", LIFETIME_STORE,
			    "day Date, span_s UInt32, start_ns UInt64, fingerprint UInt64, "
			    "made_ns UInt64, starts Array(UInt64), ends Array(UInt64)",
			    "start_ns, span_s, fingerprint", MONTH},
};

enum table schema_find_table(const char *name)
{
	enum table table = 0;
	while (table < TABLE_COUNT && !text_equals(schema_tables[table].name, name))
		table++;
	return table;
}

// The statement names the columns, so that columns can be added to a table later.
struct error *schema_insert(struct sql_connection *node, const char *database, enum table table,
			    const struct byte_vec *rows)
{
	CLEANUP(free) char *into = NULL;
	size_t size;
	FILE *out = open_memstream(&into, &size);
	fprintf(out, "%s.%s (", database, schema_tables[table].name);
	for (const char *column = schema_tables[table].columns; column;) {
		const char *next = strstr(column, ", ");
		fprintf(out, "%.*s%s", (int)strcspn(column, " "), column, next ? ", " : ")");
		column = next ? next + strlen(", ") : NULL;
	}
	fclose(out);
	return sql_insert(node, into, rows);
}

const struct tier_spec schema_tiers[TIER_COUNT] = {
	[TIER_WINDOWS] = {0, "windows"},
	[TIER_TEN_MINUTES] = {600, "ten minutes"},
	[TIER_HOURS] = {3600, "hours"},
	[TIER_DAYS] = {86400, "days"},
};

const char *const schema_instance_labels[] = {"host",	  "pid",       "tid", "pod",
					      "pod_name", "container", NULL};
