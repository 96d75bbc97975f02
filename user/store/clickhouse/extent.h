// Finds the oldest and the newest window of a ClickHouse store, and its size. The back end calls it
// on the thread that queries.
#pragma once

#include "store/clickhouse/cluster.h"

// The size is that of one replica of each shard. Where only roll-ups are left of the oldest
// windows, the start is that of their bucket, so that a range from there on holds them.
MUST_CHECK struct error *clickhouse_extent(const struct cluster *cluster, struct store_extent *ret);
