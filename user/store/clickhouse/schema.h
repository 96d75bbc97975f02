// Creates and migrates the ClickHouse tables, which docs/fleet.md describes. The back end calls it
// on the thread that opens or maintains the store.
//
// Ids are hashes of content, so writers need not agree on anything. Every table replaces rows with
// an equal key, so a window that is stored twice counts once. Every table is partitioned by day, so
// dropping a day leaves nothing behind.
#pragma once

#include "base/clock.h"
#include "http/client.h"

#define NS_PER_DAY (86400 * NS_PER_S)

// In the order of writing: what a row refers to is stored before it.
enum table {
	TABLE_FRAMES,
	TABLE_STACKS,
	TABLE_SERIES,
	TABLE_SAMPLES,
	TABLE_TOTALS,
	TABLE_WINDOWS,
	TABLE_DISTRIBUTIONS,
	TABLE_PAUSES,
	TABLE_CONTEXT_SAMPLES,
	TABLE_REQUESTS,
	TABLE_COUNT
};

struct table_spec {
	const char *name;
	const char *columns; // in the order in which rows.c writes them
};

extern const struct table_spec schema_tables[TABLE_COUNT];

// The name of a table over all shards ends in this.
#define DISTRIBUTED_SUFFIX "_all"

// For a reader, which cannot migrate. It fails if the node has no tables, or newer ones.
// `ret_has_details` is false for version 1, which ends at TABLE_WINDOWS.
MUST_CHECK struct error *schema_check(struct client *node, const char *database,
				      bool *ret_has_details);
// Creates or updates the node's tables. Several servers may do so at once. `cluster` may be NULL.
MUST_CHECK struct error *schema_migrate(struct client *node, const char *database,
					const char *cluster);
