// Defines the rows of `profile->distributions`, which say how long the requests of an endpoint
// took, or the waits at one place. They also count the requests and waits that have no row or
// sample of their own. The thread that owns the profile calls these functions.
#pragma once

#include "profile/model/histogram.h"
#include "profile/model/profile.h"

// Stored profiles hold these by name (distribution_kind_name), never by number.
enum distribution_kind {
	DISTRIBUTION_REQUESTS, // no stack; the labels name the process and the endpoint
	DISTRIBUTION_WAITS,    // the stack of the wait; the labels include its state
	DISTRIBUTION_KIND_COUNT
};

// A profile has one row for each kind, stack and label set.
struct distribution {
	uint32_t kind; // enum distribution_kind
	uint32_t stack;
	uint32_t labels;
	bool estimated;		   // some counts were scaled up from a sample of the durations
	uint64_t longest_start_ns; // the Unix time at which the longest one began, or 0
	struct histogram histogram;
};

// Each kind has this many rows at most, so that waits cannot crowd out endpoints.
#define DISTRIBUTION_LIMIT 100000
#define LOSS_DISTRIBUTIONS "durations left out of the percentiles"

// Adds `count` durations to the row, which is created if it is new. The result stays valid until
// the next row is added. At the limit it is NULL, and the durations count as LOSS_DISTRIBUTIONS.
struct distribution *profile_add_duration(struct profile *profile, enum distribution_kind kind,
					  uint32_t stack, uint32_t labels, uint64_t start_ns,
					  uint64_t duration_ns, uint64_t count);
// Merges a whole row, whose ids belong to `profile`. The caller keeps its histogram.
void profile_add_distribution(struct profile *profile, const struct distribution *added);
// Returns NULL if there is no such row.
const struct distribution *profile_find_distribution(const struct profile *profile,
						     enum distribution_kind kind, uint32_t stack,
						     uint32_t labels);

const char *distribution_kind_name(enum distribution_kind kind);
// Returns DISTRIBUTION_KIND_COUNT for an unknown name.
enum distribution_kind distribution_kind_from_name(const char *name);
