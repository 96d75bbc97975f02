// Answers a store's query with SQL. Each shard sends one row of sums for each group, and then the
// frames, stacks and labels that those rows name are looked up. The back end calls it on the thread
// that queries.
#pragma once

#include "store/clickhouse/cluster.h"
#include "store/damage.h"

MUST_CHECK struct error *clickhouse_query(const struct cluster *cluster,
					  const struct store_query *query, struct profile *result,
					  struct damage *damage);
