// Reads the requests that a store has kept whole, for a report on requests, for --slower-than and
// for a condition such as trace_id=ID. The other files of this folder call it, from any thread.
#pragma once

#include "query/query.h"

// The first condition that asks for the id of a request, a trace or a span; or NULL.
const char *kept_find_id_condition(const struct query *query);

// The details (see struct store_query) that the query's outputs need beside these events, A,B.
unsigned kept_choose_details(const struct query *query, const char *events);

// Call it on what the store has answered to `sums`. A condition on a context selects samples, so
// this adds the requests of those samples, and the pauses that these met. It also warns of what the
// kept requests cannot show.
MUST_CHECK struct error *kept_complete(struct store *store, const struct query *query,
				       const struct store_query *sums, struct profile *profile);

// As query_read, but only the samples of the requests that --slower-than selects.
MUST_CHECK struct error *kept_read_slow(struct store *store, const struct query *query,
					const struct store_query *sums, struct profile **ret);
