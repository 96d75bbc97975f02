// Compares two selections of one store, as `smolder diff` compares two files. `smolder query
// --compare` and the API's diff route call it, from any thread.
#pragma once

#include "query/fleet.h"

// Zero-initialise it. It borrows from the query.
struct comparison {
	struct diff *diff;
	struct view view; // what is left to apply when the diff is written

	// Only comparison_of_values fills these.
	char *names[2]; // KEY=VALUE
	struct fleet_result costs;
};

void comparison_clear(struct comparison *comparison);
#define cleanup_comparison_clear comparison_clear

// Compares the query with a base. The base is the same query, but with the `from`, `to` and `where`
// that `base` sets.
MUST_CHECK struct error *comparison_with_base(struct store *store, const struct query *query,
					      const struct view *base, bool absolute,
					      struct comparison *ret);
// The two sides are the query's samples that have one or the other value of the label `key`.
MUST_CHECK struct error *comparison_of_values(struct store *store, const struct query *query,
					      const char *key, const char *before,
					      const char *after, struct comparison *ret);
