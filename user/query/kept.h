// Reads the requests that a store has kept whole, for a report on requests, for --slower-than and
// for a condition such as trace_id=ID. The other files of this folder call it, from any thread.
#pragma once

#include "query/query.h"

// Returns the first condition that asks for the id of a request, a trace or a span, or NULL.
const char *kept_find_id_condition(const struct query *query);

// Chooses the details (see struct store_query) that the query's outputs need for these events,
// which are joined by commas.
unsigned kept_choose_details(const struct query *query, const char *events);

// Call it on the store's answer to `sums`. A condition on a context selects only samples, so this
// adds the requests of those samples, and the pauses that overlap those requests. It also warns of
// what the kept requests cannot show.
MUST_CHECK struct error *kept_complete(struct store *store, const struct query *query,
				       const struct store_query *sums, struct profile *profile);

// Does what query_read does, but keeps only the samples of the requests that --slower-than selects.
MUST_CHECK struct error *kept_read_slow(struct store *store, const struct query *query,
					const struct store_query *sums, struct profile **ret);
