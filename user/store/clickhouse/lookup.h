// Reads the series, stacks or frames that a query's sums refer to. A query calls it on its own
// thread.
//
// Every day and every shard has its own copy of a stack or a frame, and most days hold the same
// ones. So the newest day of one shard is asked first, and the others only for what is still
// missing.
#pragma once

#include "base/map.h"
#include "store/clickhouse/scope.h"

struct lookup {
	const struct map *wanted; // by id; `read_row` makes the value nonzero
	enum table table;	  // TABLE_SERIES, TABLE_STACKS or TABLE_FRAMES
	const char *columns;	  // after the id
	const char *condition;
	void (*read_row)(void *context, struct reader *row); // may get an id more than once
};

MUST_CHECK struct error *lookup_run(const struct lookup *lookup, struct scope *scope,
				    void *context);
