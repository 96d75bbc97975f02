// A store's query in SQL. ClickHouse sums on each shard and merges the sums; what comes back is
// one row for each group, and the frames, stacks and labels that those rows name.
#pragma once

#include "store/clickhouse/cluster.h"

MUST_CHECK struct error *clickhouse_query(const struct cluster *cluster,
					  const struct store_query *query, struct profile *result);
