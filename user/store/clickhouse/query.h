// Answers a store's query with SQL. ClickHouse sums on each shard and merges the sums, and then
// sends one row for each group, and the frames, stacks and labels that those rows name. The back
// end calls it on the thread that queries.
#pragma once

#include "store/clickhouse/cluster.h"
#include "store/damage.h"

MUST_CHECK struct error *clickhouse_query(const struct cluster *cluster,
					  const struct store_query *query, struct profile *result,
					  struct damage *damage);
