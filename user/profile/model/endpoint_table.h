// Groups a profile's requests and their durations by endpoint, across the threads, processes and
// hosts of one service. Views and the report on requests call it, on any thread.
#pragma once

#include "profile/model/histogram.h"
#include "profile/model/request.h"

// The profile owns the strings and the rows.
struct endpoint_group {
	const char *service; // the service, else the process; or ""
	const char *name;
	struct histogram durations;
	VEC(const struct request *) listed; // the requests that have a row, the fastest first
};

struct endpoint_table {
	const struct profile *profile;
	VEC(struct endpoint_group) groups;
	bool several_services;
	struct map by_labels; // the index of the group, plus 1
};

struct endpoint_table *endpoint_table_create(const struct profile *profile);
void endpoint_table_destroy(struct endpoint_table *table);
DEFINE_CLEANUP(endpoint_table_destroy, struct endpoint_table *)

// Returns the index of the group that one of the profile's requests belongs to.
size_t endpoint_table_index(const struct endpoint_table *table, const struct request *request);

// Both results are exact if every request has a row. Otherwise they are as precise as the
// histogram.
uint64_t endpoint_group_percentile(const struct endpoint_group *group, double percent);
uint64_t endpoint_group_count_above(const struct endpoint_group *group, uint64_t duration_ns);

// Returns the service that these labels name, or else the process, or else "".
const char *profile_service_of(const struct profile *profile, uint32_t labels);
// Whether the profile has a row or a distribution of requests.
bool profile_has_requests(const struct profile *profile);
