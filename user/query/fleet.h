// The questions that one asks of a fleet: what costs most, how two versions compare, and which
// hosts are unlike their peers. They are about one event, and leave out idle waits unless the
// view shows them.
#pragma once

#include "query/breakdown.h"

// As `by`, it ranks methods instead of a label's values.
#define BY_METHOD "method"

struct cost {
	const char *name;
	uint64_t self, total; // weights; they differ only for a method
};

struct outlier {
	const char *name, *service;
	size_t peers;
	// From 0 to 1: the share of its weight that would have to move to other methods for it to
	// look like its peers, beyond what sampling noise explains.
	double distance;
	uint64_t weight, peer_weight; // the second is their mean
	const char *method;	      // the one most in excess, or ""
	double share, peer_share;     // of that method
};

struct side {
	const char *name;
	uint64_t weight;
	double seconds; // from its first window to the end of its last
	size_t hosts;
};

// Zero-initialise it. Each question fills the overview and its own part, heaviest or furthest
// first.
struct fleet_answer {
	struct breakdown overview;
	VEC(struct cost) costs;
	VEC(struct outlier) outliers;
	struct side before, after;
	struct intern names; // holds all the strings
};

void fleet_answer_clear(struct fleet_answer *answer);
#define cleanup_fleet_answer_clear fleet_answer_clear

// By `question->by`, or else by service.
MUST_CHECK struct error *fleet_top(struct store *store, const struct query *question,
				   struct fleet_answer *ret);
// Two values of the label `question->by`.
MUST_CHECK struct error *fleet_compare(struct store *store, const struct query *question,
				       const char *before, const char *after,
				       struct fleet_answer *ret);
// Each host, or value of `question->by`, against the others that run the same service.
MUST_CHECK struct error *fleet_outliers(struct store *store, const struct query *question,
					struct fleet_answer *ret);

// The weight for each second: cores of CPU time, threads that wait, bytes or events a second.
// Zero `seconds` stands for the whole range.
double fleet_rate(const struct fleet_answer *answer, uint64_t weight, double seconds);

// As the API gives them (docs/api.md), with at most `limit` rows.
void fleet_write_top(const struct fleet_answer *answer, size_t limit, FILE *out);
void fleet_write_outliers(const struct fleet_answer *answer, size_t limit, FILE *out);
void fleet_write_sides(const struct fleet_answer *answer, FILE *out);

// The condition, as in --where, that a label has just this value. The caller frees it.
char *fleet_condition(const char *key, const char *value);
// Fills the overview, whose samples keep these labels; either may be NULL.
MUST_CHECK struct error *fleet_survey(struct store *store, const struct query *question,
				      const char *const keys[2], struct fleet_answer *answer);
// The stacks of the overview's event, of those samples that also meet `condition`, with the label
// `key`. Both may be NULL.
MUST_CHECK struct error *fleet_select_stacks(struct store *store, const struct query *question,
					     const struct fleet_answer *answer,
					     const char *condition, const char *key,
					     struct profile **ret);
