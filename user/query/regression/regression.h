// Judges whether a deploy made a service use more CPU, as docs/regressions.md describes. It uses
// the gate of `smolder diff`, and then drops what the noise of production explains. The server's
// watch for regressions calls it, on that watch's thread.
#pragma once

#include "query/regression/deploys.h"

// A verdict may change until the new version is this old.
#define DEPLOY_JUDGED_FOR_NS (30 * DEPLOY_MINUTE_NS)
#define MAX_REGRESSED_METHODS 5

enum verdict {
	VERDICT_UNDECIDED, // too little has been recorded, or noise may explain a growth
	VERDICT_CLEAR,
	VERDICT_REGRESSION
};

// The figures are percentages of the old version's CPU time for a request. Without `per_request`,
// they are percentages of each version's CPU time.
struct regressed_method {
	char *name;
	double before, after;
};

struct judgement {
	enum verdict verdict;
	bool per_request; // if false, the verdict rests on shares of CPU time
	// This is the growth of a request's cost. Without `per_request`, it is estimated from the
	// worst method below.
	double percent;
	// The total cost can grow this much without being reported.
	double noise_percent;
	struct regressed_method methods[MAX_REGRESSED_METHODS]; // the worst first
	size_t method_count;
};

// `points` is the threshold, as in `smolder diff --fail-above`. It takes the end of the range and
// the limits from `range`. After an error there is nothing to clear.
MUST_CHECK struct error *regression_judge(struct store *store, const struct deploy *deploy,
					  const struct store_query *range, double points,
					  struct judgement *ret);
void judgement_clear(struct judgement *judgement);
#define cleanup_judgement_clear judgement_clear

// Describes the verdict in one or two sentences. `is_final` says that no more data will count. The
// caller frees the result.
char *judgement_describe(const struct judgement *judgement, bool is_final);
