// Sums a query's samples by label and over time, without their stacks. Idle waits count only if the
// view shows them. `smolder query` and the HTTP API call it, from any thread.
#pragma once

#include "base/units.h"
#include "query/query.h"
#include "query/running_time.h"

struct share {
	const char *key, *value;
	uint64_t total;
	uint64_t running_ns;
};

// All strings live as long as `profile`.
struct breakdown {
	struct profile *profile;   // its samples are those that count
	const struct event *event; // or NULL if the range has none
	uint64_t total;
	uint64_t running_ns; // for how long the selection ran
	struct running_time time;
	VEC(struct share) shares; // by key, and then heaviest first

	// Of a timeline
	uint64_t start_ns, step_ns;
	size_t buckets;
};

// A share for each value of each label. Running times are found only if they are wanted.
MUST_CHECK struct error *breakdown_by_labels(struct store *store, const struct query *query,
					     bool wants_running_times, struct breakdown *ret);
// A share for each value of the label `query->by`, "" standing for none, and samples with
// their times. A step of 0 picks one.
MUST_CHECK struct error *breakdown_by_time(struct store *store, const struct query *query,
					   uint64_t step_ns, struct breakdown *ret);
// A round step that cuts the span into about so many buckets, none shorter than the windows.
MUST_CHECK struct error *breakdown_choose_step(struct store *store, struct time_range span,
					       size_t buckets, uint64_t *ret_ns);
// Only the profile, the event and the total, from sums that keep the labels `idle` and `state`.
MUST_CHECK struct error *breakdown_select(struct store *store, const struct query *query,
					  const struct store_query *sums,
					  struct breakdown *breakdown);
// Adds the running times to what breakdown_select has found with the same sums.
MUST_CHECK struct error *breakdown_read_times(struct store *store, const struct query *query,
					      const struct store_query *sums,
					      struct breakdown *breakdown);
void breakdown_clear(struct breakdown *breakdown);
#define cleanup_breakdown_clear breakdown_clear

// How many shares from this one on have its key.
size_t breakdown_count_values(const struct breakdown *breakdown, const struct share *first);

// Then its weights are in the unit of store/levels.h.
bool breakdown_is_of_level(const struct breakdown *breakdown);

// The weight for each second: cores of CPU time, threads that wait, bytes or events a second. For a
// level it is the average in bytes.
double breakdown_rate(const struct breakdown *breakdown, uint64_t weight, uint64_t running_ns);
// The name of that rate's unit.
const char *breakdown_rate_unit(const struct breakdown *breakdown);
// The rate as a table shows it: a plain number, or for a level a size.
struct quantity_text breakdown_format_rate(const struct breakdown *breakdown, double rate);
