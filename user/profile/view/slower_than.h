// Parses the value of --slower-than, and says what it means for an endpoint. Views and the report
// on requests call it, on any thread.
#pragma once

#include "profile/model/endpoint_table.h"

// One of the two is set.
struct slower_than {
	uint64_t duration_ns;
	double percent; // a percentile of each endpoint's own durations
};

// Takes "200ms" or "p99.9". Returns a usage error.
MUST_CHECK struct error *slower_than_parse(const char *text, struct slower_than *ret);
// A request of this endpoint is selected if it took longer than this.
uint64_t slower_than_limit_ns(const struct slower_than *rule, const struct endpoint_group *group);
