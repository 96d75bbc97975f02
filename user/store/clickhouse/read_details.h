// Reads a query's details (store/details.h) from ClickHouse, and adds them to its result. A query
// calls it on its own thread. SQL narrows the rows down and sums the distributions, and the
// conditions are then applied here, as in every other store.
#pragma once

#include "base/map.h"
#include "store/clickhouse/scope.h"
#include "store/details.h"

// The answers as they have arrived. Zero-initialise it.
struct detail_rows {
	struct byte_vec kinds[DETAIL_COUNT];
};

// Call it before the sums are selected. A window's details are inserted after its samples, so the
// sums then hold every sample that is listed here. The ids of the stacks become keys of `stacks`.
MUST_CHECK struct error *detail_rows_select(struct detail_rows *rows, struct details *details,
					    struct scope *scope, struct map *stacks);
// Call it once the result has its events, and the values of `stacks` are the result's stacks.
void detail_rows_add(const struct detail_rows *rows, struct details *details, struct map *stacks);
void detail_rows_clear(struct detail_rows *rows);
