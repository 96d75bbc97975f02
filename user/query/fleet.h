// Finds what costs most in a fleet, what two versions cost, and which hosts are unlike their peers.
// Each result is about one event, and leaves out idle waits unless the view shows them. `smolder
// query` and the HTTP API call it, from any thread.
#pragma once

#include "query/breakdown.h"

// With this value as `by`, a query ranks methods instead of a label's values.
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
	// This is the share of the host's weight, from 0 to 1, that would have to move to other
	// methods for the host to look like its peers, beyond what sampling noise explains.
	double distance;
	double rate, peer_rate;	  // `peer_rate` is the mean of the peers
	const char *method;	  // the method that exceeds the peers most, or ""
	double share, peer_share; // of that method
};

struct side {
	const char *name;
	uint64_t weight;
	uint64_t running_ns;
	uint64_t host_running_ns; // summed over its hosts
	size_t hosts;
};

// Zero-initialise it. Each function below fills the overview and its own fields. Costs start with
// the largest, and outliers with the most different.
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

// Ranks the values of the label `query->by`, or the services if that is NULL.
MUST_CHECK struct error *fleet_top(struct store *store, const struct query *query,
				   struct fleet_result *ret);
// Compares the costs of two values of the label `query->by`.
MUST_CHECK struct error *fleet_compare(struct store *store, const struct query *query,
				       const char *before, const char *after,
				       struct fleet_result *ret);
// Compares each host, or each value of `query->by`, with the others that run the same service.
MUST_CHECK struct error *fleet_outliers(struct store *store, const struct query *query,
					struct fleet_result *ret);

// Writes the condition, as in --where, that a label has exactly this value. The caller frees it.
char *fleet_condition(const char *key, const char *value);
// Writes the condition that a label has one of these values. The caller frees it.
char *fleet_condition_any(const char *key, const struct string_vec *values);
// Fills the overview, whose samples keep these labels; either may be NULL.
MUST_CHECK struct error *fleet_select_overview(struct store *store, const struct query *query,
					       const char *const keys[2],
					       struct fleet_result *result);
// Reads the stacks of the overview's event, from the samples that also meet `condition`. The
// samples keep the label `key`. Either of the two may be NULL.
MUST_CHECK struct error *fleet_select_stacks(struct store *store, const struct query *query,
					     const struct fleet_result *result,
					     const char *condition, const char *key,
					     struct profile **ret);
