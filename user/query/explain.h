// Says why a query gave nothing to show, and what to try instead. The other modules of this folder
// and `smolder query` call it, on the thread that ran the query.
#pragma once

#include "query/fleet.h"

// The error, with ENODATA, for a query that selects no sample.
ERROR_MAKER struct error *explain_empty(struct store *store, const struct query *query);

// These give NULL if the result has rows to show. The API returns an empty list instead.
MUST_CHECK struct error *explain_empty_labels(struct store *store, const struct query *query,
					      const struct breakdown *labels);
MUST_CHECK struct error *explain_empty_top(struct store *store, const struct query *query,
					   const struct fleet_result *top);
MUST_CHECK struct error *explain_empty_outliers(struct store *store, const struct query *query,
						const struct fleet_result *outliers);
