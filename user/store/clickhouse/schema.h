// Describes the ClickHouse tables, as docs/clickhouse.md does. The other files of this folder read
// it, on any thread.
//
// Ids are hashes of content, so writers need not agree on anything. A table replaces rows with an
// equal key, so a window that is stored twice counts once. Tables are partitioned by time, so
// that expiry only drops partitions.
#pragma once

#include "base/clock.h"
#include "store/clickhouse/sql.h"

#define NS_PER_DAY (86400 * NS_PER_S)
#define SCHEMA_VERSION 2

// The tables are in the order of writing, so that what a row refers to is stored before the row.
enum table {
	// The rows of a batch of windows. Version 1 ends at TABLE_WINDOWS.
	TABLE_FRAMES,
	TABLE_STACKS,
	TABLE_SERIES,
	TABLE_SAMPLES,
	TABLE_TOTALS,
	TABLE_WINDOWS,
	TABLE_DISTRIBUTIONS,
	// This comes after the tables that are rolled up, and before the details that correct the
	// sums.
	TABLE_ARRIVALS,
	TABLE_PAUSES,
	TABLE_CONTEXT_SAMPLES,
	TABLE_REQUESTS,
	// The rows of a roll-up.
	TABLE_ROLLED_SAMPLES,
	TABLE_SERVICE_SAMPLES,
	TABLE_SERVICE_SERIES,
	TABLE_ROLLED_TOTALS,
	TABLE_ROLLED_WINDOWS,
	TABLE_ROLLED_DISTRIBUTIONS,
	TABLE_HORIZONS,
	TABLE_ROLL_UPS,
	TABLE_COUNT
};

#define BATCH_TABLE_COUNT TABLE_ROLLED_SAMPLES
// A set of tables has a bit for each.
#define ALL_TABLES ((1U << TABLE_COUNT) - 1)

// How long a table's rows are kept.
enum lifetime {
	LIFETIME_STORE,	     // until the day is past the store's retention
	LIFETIME_WINDOWS,    // as long as single windows are
	LIFETIME_RESOLUTION, // as long as the resolution in their column `span_s` is
};

struct table_spec {
	const char *name;
	enum lifetime lifetime;
	const char *columns; // with their types, in the order in which they are written
	const char *key;
	const char *partition; // or NULL
	const char *version;   // the column whose largest value wins among equal keys, or NULL
	bool sums;	       // rows with an equal key are added up instead
	unsigned granularity; // the rows for each entry of the index, or 0 for ClickHouse's default
};

extern const struct table_spec schema_tables[TABLE_COUNT];

// Returns TABLE_COUNT if no table has this name.
enum table schema_find_table(const char *name);
// `rows` is RowBinary, with the table's `columns`.
MUST_CHECK struct error *schema_insert(struct sql_connection *node, const char *database,
				       enum table table, const struct byte_vec *rows);

// The resolutions at which windows are kept. Each is rolled up from the one before it.
enum tier {
	TIER_WINDOWS,
	TIER_TEN_MINUTES,
	TIER_HOURS,
	TIER_DAYS,
	TIER_COUNT
};

struct tier_spec {
	uint64_t span_s; // of a bucket; 0 for single windows
	const char *name;
};

extern const struct tier_spec schema_tiers[TIER_COUNT];

static inline uint64_t tier_span_ns(enum tier tier)
{
	return schema_tiers[tier].span_s * NS_PER_S;
}

// The labels that `service_samples` leaves out, up to a NULL. Stored rows depend on the list, so a
// change to it needs a new version of the schema.
extern const char *const schema_instance_labels[];
