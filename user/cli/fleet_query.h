// `smolder query --top`, `--outliers` and `--compare`.
#pragma once

#include "cli/output.h"
#include "query/query.h"

// Zero-initialised asks none of them.
struct fleet_query {
	const char *top, *compare;
	bool outliers;
	uint64_t limit;
};

// Its state is a `struct fleet_query`.
extern const struct option_group fleet_query_options;

bool fleet_query_is_asked(const struct fleet_query *query);
MUST_CHECK struct error *fleet_query_run(const struct fleet_query *query, struct store *store,
					 const struct query *question,
					 const struct outputs *outputs);
