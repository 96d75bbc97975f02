// Answers a query for spans (store/spans.h) from ClickHouse. The back end calls it on the thread
// that queries.
#pragma once

#include "store/clickhouse/cluster.h"

MUST_CHECK struct error *clickhouse_spans(const struct cluster *cluster,
					  const struct store_query *query, struct profile *result);
