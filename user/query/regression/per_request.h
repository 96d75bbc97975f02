// Turns a deploy's samples into costs for each request, where the agents have counted requests.
// regression.c calls it, on the thread that judges.
#pragma once

#include "query/regression/warm_samples.h"

// If requests account for most of the CPU time of both versions, it makes each cell's `work` the
// requests that the cell served, and sets `ret_applies`. A request counts by the usual cost of its
// endpoint, and the points are weighted so that both versions serve the same mix of endpoints.
MUST_CHECK struct error *per_request_weigh(struct store *store, struct warm_samples *samples,
					   bool *ret_applies);
