// Finds the slow requests of each endpoint, and what they did that its typical requests did not.
// The text report calls it, on the thread that writes the output. docs/requests.md has the rules.
#pragma once

#include "base/clock.h"
#include "profile/analysis/evidence.h"
#include "profile/analysis/typical_request.h"
#include "profile/view/slower_than.h"

// Without --slower-than, a request is slow if it exceeds its endpoint's median by both of these.
#define SLOW_TIMES_MEDIAN 2
#define SLOW_MARGIN_NS (5 * NS_PER_MS)

struct endpoint_report {
	const struct endpoint_group *group;
	uint64_t median_ns, limit_ns;
	uint64_t slow; // how many took longer than the limit, with or without a row
	struct typical_request typical;
};

// One thing that slow requests spent more time on than typical ones: a peer, a call that waits, a
// kind of pause, or a state.
struct cause {
	const char *service;
	struct request_part part; // an example from the method that has most of the cause's time
	struct request_part held; // an example from the lock's main holder, or all zeros
	size_t calls, holders;	  // how many different methods and holders there were
	uint64_t extra_ns;	  // beyond the typical time, in all slow requests together

	// The remaining fields describe the requests in which this cause made up at least a third
	// of the delay.
	size_t requests, occasions;
	uint64_t median_ns;	   // the median time that they spent on it
	uint64_t typical_ns;	   // the time that typical requests of their endpoints spend on it
	uint64_t longest_start_ns; // when the request that it delayed most began
	enum evidence evidence;
};

struct listed_request {
	const struct request *request;
	const struct endpoint_group *group;
	struct request_parts parts; // one for each cause, the longest first
};

struct slow_requests {
	const struct profile *profile;
	struct endpoint_table *table;
	VEC(struct endpoint_report) endpoints; // by their total time, the most first
	uint64_t count, slow;
	uint64_t slow_listed;	  // the slow requests that have a row, and so were compared
	uint64_t extra_ns;	  // of all causes
	uint64_t noise_ns;	  // the longest time that a request waited for a CPU
	VEC(struct cause) causes; // by extra time, the most first
	VEC(struct listed_request) slowest; // the longest first
};

// `rule` may be NULL. The profile must outlive the result.
struct slow_requests *slow_requests_create(const struct profile *profile,
					   const struct slower_than *rule, size_t max_listed);
void slow_requests_destroy(struct slow_requests *report);
DEFINE_CLEANUP(slow_requests_destroy, struct slow_requests *)

// Whether the report names this cause as a finding. Waits for a CPU and unexplained time are never
// findings.
bool cause_is_finding(const struct cause *cause);
