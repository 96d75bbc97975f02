// Estimates the memory that viewing and writing a query's samples will take, which can be twenty
// times that of the samples. Queries that have a limit call it, on their own thread.
#pragma once

#include "query/query.h"

// Fails with EFBIG if the copies of the stacks would exceed the query's `max_memory`, or the output
// twice that.
MUST_CHECK struct error *output_memory_check(const struct query *query,
					     const struct profile *profile);
