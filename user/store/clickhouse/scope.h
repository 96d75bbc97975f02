// Turns what a query selects into pieces of SQL for each shard. The queries of this folder call it,
// on their own thread.
//
// A shard's `sources` unite single windows and roll-ups as its plan says, with these columns:
//   SOURCE_SAMPLES        start_ns, window_id, series, count, weight, stack
//   SOURCE_TOTALS         the same without stack
//   SOURCE_SERIES         those of the table `series`; a series may come more than once
//   SOURCE_WINDOWS        start_ns, window_id, header, first_ns, end_ns; possibly more than once
//   SOURCE_DISTRIBUTIONS  those of the table `distributions` from `label_keys` on
// They hold only the query's event and service. In a roll-up, `window_id` is the bucket's start.
#pragma once

#include "store/clickhouse/readers.h"

// All strings but the first are owned.
struct scope {
	const char *database;
	char *service; // a condition for the tables with `service`
	char *event;   // for those with `event`
	char *labels;  // for series
	char *group;   // over series: equal where the result does not tell them apart
	struct readers readers;

	const struct store_query *query;
	bool needs_instances; // the query names one of schema_instance_labels
};

#define SCOPE_FOREACH(shard, scope) VEC_FOREACH(shard, &(scope)->readers.shards)

// Smolder itself matches regular expressions against the values that the shards list, so that they
// mean the same in every store. Call scope_clear even if this fails.
MUST_CHECK struct error *scope_init(struct scope *scope, const struct cluster *cluster,
				    const struct store_query *query);
// Plans again, to include the windows that have been stored since the last plan.
MUST_CHECK struct error *scope_plan(struct scope *scope);
// Makes the shard read single windows instead of roll-ups in the ten minutes that hold these times,
// as far as it still keeps single windows.
void scope_avoid_roll_ups(const struct scope *scope, struct shard_reader *shard,
			  const struct u64_vec *times_ns);
// A condition for the rows of single windows that the shard still keeps in the query's range,
// whether or not they are rolled up. The caller frees it.
char *scope_kept_windows(const struct scope *scope, const struct shard_reader *shard);
// Adds warnings to the result if its times are rounded, or if it may lack windows or details.
void scope_warn(const struct scope *scope, struct profile *result);
void scope_clear(struct scope *scope);
#define cleanup_scope_clear scope_clear
