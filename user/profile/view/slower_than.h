// Parses the value of --slower-than, and says what it means for an endpoint. Views and the report
// on requests call it, on any thread.
#pragma once

#include "profile/model/endpoint_table.h"

// Only one of the two fields is set.
struct slower_than {
	uint64_t duration_ns;
	double percent; // a percentile of each endpoint's own durations
};

// Parses "200ms" or "p99.9". Anything else is a usage error.
MUST_CHECK struct error *slower_than_parse(const char *text, struct slower_than *ret);
// Returns the duration that a request of this endpoint must exceed to be selected.
uint64_t slower_than_limit_ns(const struct slower_than *rule, const struct endpoint_group *group);
