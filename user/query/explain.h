// Says why a query gave nothing to show, and what to try instead. The other modules of this folder
// and `smolder query` call it, on the thread that ran the query.
#pragma once

#include "query/fleet.h"

// Makes the error, with ENODATA, for a query that selects no sample.
ERROR_MAKER struct error *explain_empty(struct store *store, const struct query *query);

// Warns if the query's conditions or `by`, which may be NULL, name a label that no sample in the
// range has. `result` holds the selected samples with the label `by`, which usually makes another
// query unnecessary. It returns the warning for the caller to free, or NULL.
char *explain_warn_of_labels(struct store *store, const struct query *query, const char *by,
			     const struct profile *result);

// These explain an empty result, and return NULL if it has rows. The API does not call them,
// because it answers with an empty list.
MUST_CHECK struct error *explain_empty_labels(struct store *store, const struct query *query,
					      const struct breakdown *labels);
MUST_CHECK struct error *explain_empty_top(struct store *store, const struct query *query,
					   const struct fleet_result *top);
MUST_CHECK struct error *explain_empty_outliers(struct store *store, const struct query *query,
						const struct fleet_result *outliers);
// Adds to `err` which damaged windows the empty result has left out, unless it says so already.
MUST_CHECK struct error *explain_damage(const struct profile *result, struct error *err);
