// Estimates the memory that it will take to apply a view to a query's samples and write them, which
// can be twenty times the memory of the samples. Queries that have a limit call it, on their own
// thread.
#pragma once

#include "query/query.h"

// Fails with EFBIG if the copies of the stacks would exceed the query's `max_memory`, or if the
// output would exceed twice that limit.
MUST_CHECK struct error *output_memory_check(const struct query *query,
					     const struct profile *profile);
