// Parses and prints `smolder query --top`, `--outliers` and `--compare`. The query command calls it
// on the main thread.
#pragma once

#include "cli/output.h"
#include "query/query.h"

// Zero-initialised asks none of them.
struct fleet_query {
	const char *top, *compare;
	bool outliers;
	uint64_t limit;
	enum charge charge;
};

// Its state is a `struct fleet_query`.
extern const struct option_group fleet_query_options;

bool fleet_query_is_asked(const struct fleet_query *fleet);
MUST_CHECK struct error *fleet_query_run(const struct fleet_query *fleet, struct store *store,
					 const struct query *query, const struct outputs *outputs);

// For the results that are no profile, and so do not carry their warnings.
void print_query_warnings(const struct query *query);
