// Writes the queries that sum finer rows into the tables of roll-ups. Only roll_up.c calls it, on
// the thread that maintains the store.
#pragma once

#include "store/clickhouse/plan.h"

// A query for the rows of `table` in this tier, or NULL if it has none. `finer` has the buckets'
// times in the tier before. The tables must be filled in their order. The caller frees the text.
char *roll_up_select(const char *database, enum table table, enum tier tier,
		     const struct plan *finer);
