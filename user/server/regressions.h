// Watches a store for deploys, judges each deploy, and keeps the verdicts for the API and the
// metrics. `smolder serve` starts it. It works on a thread of its own, and any thread may read its
// verdicts. The verdicts depend only on the store, so several servers agree and a restart loses no
// verdict.
#pragma once

#include "http/server.h"
#include "server/query_slots.h"
#include "store/store.h"

#define DEFAULT_REGRESSION_PERCENT 5

struct regressions;

// Its queries share `slots` with the API. `points` is the threshold, as in --regression-above.
MUST_CHECK struct error *regressions_start(struct store *store, struct query_slots *slots,
					   double points, struct regressions **ret);
// Waits for the query that is running.
void regressions_destroy(struct regressions *regressions);

// Makes the reply of /api/v1/regressions. `regressions` is NULL in an agent, which judges no
// deploys.
struct json_object *regressions_to_json(struct regressions *regressions);
void regressions_write_metrics(struct regressions *regressions, FILE *out);
