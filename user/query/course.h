// Adds to a query's result what only the viewer shows: the conditions that selected the samples,
// and how each level, such as resident memory, changed over time. query.c calls it, on the thread
// that runs the query.
#pragma once

#include "query/query.h"

// Sets PROPERTY_SELECTION, and for each level a property that starts with PROPERTY_COURSE.
MUST_CHECK struct error *course_add(struct store *store, const struct query *query,
				    struct profile *result);
