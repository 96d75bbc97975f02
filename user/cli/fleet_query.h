// Parses and prints `smolder query --top`, `--outliers` and `--compare`. The query command calls it
// on the main thread.
#pragma once

#include "cli/output.h"
#include "query/query.h"

// A zero-initialised struct asks none of these questions.
struct fleet_query {
	const char *top, *compare;
	bool outliers;
	uint64_t limit;
	enum charge charge;
};

// This group fills a `struct fleet_query`.
extern const struct option_group fleet_query_options;

bool fleet_query_is_asked(const struct fleet_query *fleet);
MUST_CHECK struct error *fleet_query_run(const struct fleet_query *fleet, struct store *store,
					 const struct query *query, const struct outputs *outputs);

// Prints the warnings of a result that is not a profile, and so cannot carry them itself.
void print_query_warnings(const struct query *query);
