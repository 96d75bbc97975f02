// Finds the windows whose samples refer to rows that ClickHouse has lost, as it does when it
// detaches a broken part. A query calls it on its own thread. It asks ClickHouse only if the query
// has met such samples.
#pragma once

#include "store/clickhouse/scope.h"
#include "store/damage.h"

// This lists what a query could not read. Zero-initialise it.
struct missing {
	bool has_series;	// some samples have no row in `series`
	struct u64_vec stacks;	// ids that lack their row, or that of a frame
	struct u64_vec headers; // the cityHash64 of each that does not decode
};

void missing_clear(struct missing *missing);

// Adds the affected windows of the scope to `damage`, up to a limit.
MUST_CHECK struct error *missing_find_windows(const struct missing *missing, struct scope *scope,
					      struct damage *damage);
