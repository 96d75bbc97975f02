// Finds what costs most in a fleet, what two versions cost, and which hosts are unlike their peers.
// Each result is about one event, and leaves out idle waits unless the view shows them. `smolder
// query` and the HTTP API call it, from any thread.
#pragma once

#include "query/breakdown.h"

// As `by`, it ranks methods instead of a label's values.
#define BY_METHOD "method"

struct cost {
	const char *name;
	uint64_t self, total; // weights; they differ only for a method
	uint64_t running_ns;
	const char *java_caller; // such as "from Zip.pack" for a native or kernel leaf, or NULL
};

struct outlier {
	const char *name, *service;
	size_t peers;
	// From 0 to 1: the share of its weight that would have to move to other methods for it to
	// look like its peers, beyond what sampling noise explains.
	double distance;
	double rate, peer_rate;	  // the second is their mean
	const char *method;	  // the one most in excess, or ""
	double share, peer_share; // of that method
};

struct side {
	const char *name;
	uint64_t weight;
	uint64_t running_ns;
	uint64_t host_running_ns; // summed over its hosts
	size_t hosts;
};

// Zero-initialise it. Each query fills the overview and its own part, heaviest or furthest
// first.
struct fleet_result {
	struct breakdown overview;
	struct time_range range; // of the starts of its windows
	const char *key;	 // the label that the rows are about, or BY_METHOD
	VEC(struct cost) costs;
	VEC(struct outlier) outliers;
	struct side before, after;
	struct intern names; // holds all the strings
};

void fleet_result_clear(struct fleet_result *result);
#define cleanup_fleet_result_clear fleet_result_clear

// By `query->by`, or else by service.
MUST_CHECK struct error *fleet_top(struct store *store, const struct query *query,
				   struct fleet_result *ret);
// Two values of the label `query->by`.
MUST_CHECK struct error *fleet_compare(struct store *store, const struct query *query,
				       const char *before, const char *after,
				       struct fleet_result *ret);
// Each host, or value of `query->by`, against the others that run the same service.
MUST_CHECK struct error *fleet_outliers(struct store *store, const struct query *query,
					struct fleet_result *ret);

// The condition, as in --where, that a label has just this value. The caller frees it.
char *fleet_condition(const char *key, const char *value);
// The same for one of several values.
char *fleet_condition_any(const char *key, const struct string_vec *values);
// Fills the overview, whose samples keep these labels; either may be NULL.
MUST_CHECK struct error *fleet_select_overview(struct store *store, const struct query *query,
					       const char *const keys[2],
					       struct fleet_result *result);
// The stacks of the overview's event, of those samples that also meet `condition`, with the label
// `key`. Both may be NULL.
MUST_CHECK struct error *fleet_select_stacks(struct store *store, const struct query *query,
					     const struct fleet_result *result,
					     const char *condition, const char *key,
					     struct profile **ret);
