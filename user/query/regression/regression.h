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

// Its figures are in percent of the old version's CPU time for a request, or else of each version's
// CPU time.
struct regressed_method {
	char *name;
	double before, after;
};

struct judgement {
	enum verdict verdict;
	bool per_request; // or else by shares of CPU time
	// By how much the cost grew: for a request, or else through the methods below.
	double percent;
	double noise_percent; // a growth of the whole up to this size would not be reported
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

// One or two sentences for people. `is_final` says that no more data will count. The caller frees
// the result.
char *judgement_describe(const struct judgement *judgement, bool is_final);
