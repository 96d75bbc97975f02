// Finds the moments at which a service began to run another version, from the label `version` of
// its CPU samples. The server's watch for regressions calls it, on that watch's thread.
#pragma once

#include "base/clock.h"
#include "store/store.h"

#define DEPLOY_MINUTE_NS (60 * NS_PER_S)
// The old version is the one that ran in this time before a deploy. A version that was absent for
// this long is new again.
#define DEPLOY_BASELINE_NS (15 * DEPLOY_MINUTE_NS)

// The strings are borrowed. Staging and production run one service under different loads, so each
// namespace has deploys of its own.
struct deploy {
	const char *service, *namespace; // `namespace` may be ""
	const char *before, *after;	 // the two versions
	uint64_t start_ns;		 // the minute of the new version's first sample
};

DEFINE_VEC(deploy_vec, struct deploy)

// A history says which versions ran in each minute of a range.
struct version_history;

// It takes the range and the limits from `range`.
MUST_CHECK struct error *version_history_read(struct store *store, const struct store_query *range,
					      struct version_history **ret);
void version_history_destroy(struct version_history *history);
DEFINE_CLEANUP(version_history_destroy, struct version_history *)

bool version_history_is_empty(const struct version_history *history);
// Appends the latest deploy of each service whose baseline lies within the range. The strings
// belong to the history.
void version_history_list_deploys(const struct version_history *history, struct deploy_vec *ret);
// Says whether the deploy's new version ran in the last minutes in which its service ran.
bool version_history_still_runs(const struct version_history *history, const struct deploy *deploy);
