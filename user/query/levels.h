// Reads a level from a store as its average over time: over the whole range, or over each step of
// the query. The levels of processes that ran side by side add up. query.c calls it, on the thread
// that runs the query.
#pragma once

#include "query/query.h"

// `sums` names the level as its event. The result has the resolution of `sums`.
MUST_CHECK struct error *query_read_level(struct store *store, const struct query *query,
					  const struct store_query *sums, struct profile **ret);
