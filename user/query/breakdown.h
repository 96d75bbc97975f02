// The weight of a question's samples by label and over time, without their stacks. Idle waits
// count only if the view shows them.
#pragma once

#include "query/query.h"

struct share {
	const char *key, *value;
	uint64_t total;
};

// All strings live as long as `profile`.
struct breakdown {
	struct profile *profile;   // its samples are those that count
	const struct event *event; // or NULL if the range has none
	uint64_t total;
	VEC(struct share) shares; // by key, and then heaviest first

	// Of a timeline
	uint64_t start_ns, step_ns;
	size_t buckets;
};

// A share for each value of each label.
MUST_CHECK struct error *breakdown_by_labels(struct store *store, const struct query *question,
					     struct breakdown *ret);
// A share for each value of the label `question->by`, "" standing for none, and samples with
// their times. A step of 0 picks one.
MUST_CHECK struct error *breakdown_by_time(struct store *store, const struct query *question,
					   uint64_t step_ns, struct breakdown *ret);
// Only the profile, the event and the total, from a query that keeps the labels `idle` and `state`.
MUST_CHECK struct error *breakdown_select(struct store *store, const struct query *question,
					  const struct store_query *query,
					  struct breakdown *breakdown);
void breakdown_clear(struct breakdown *breakdown);
#define cleanup_breakdown_clear breakdown_clear

// How many shares from this one on have its key.
size_t breakdown_count_values(const struct breakdown *breakdown, const struct share *first);

// Opens a JSON object with the members that all replies share.
void breakdown_write_header(const struct breakdown *breakdown, FILE *out);
// As JSON, with at most `limit` values of each label, or series.
void breakdown_write_labels(const struct breakdown *breakdown, size_t limit, FILE *out);
void breakdown_write_timeline(const struct breakdown *breakdown, const char *by, size_t limit,
			      FILE *out);
