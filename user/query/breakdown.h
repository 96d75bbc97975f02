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

	// The next fields are set only for a timeline.
	uint64_t start_ns, step_ns;
	size_t buckets;
};

// Gives a share for each value of each label. It reads running times only if they are wanted.
MUST_CHECK struct error *breakdown_by_labels(struct store *store, const struct query *query,
					     bool wants_running_times, struct breakdown *ret);
// Gives a share for each value of the label `query->by`, where "" stands for no value. The samples
// keep their times. With a step of 0, it chooses the step itself.
MUST_CHECK struct error *breakdown_by_time(struct store *store, const struct query *query,
					   uint64_t step_ns, struct breakdown *ret);
// Chooses a round step that cuts the span into about `buckets` parts, and is no shorter than the
// windows.
MUST_CHECK struct error *breakdown_choose_step(struct store *store, struct time_range span,
					       size_t buckets, uint64_t *ret_ns);
// Fills in only the profile, the event and the total. `sums` must keep the labels `idle` and
// `state`.
MUST_CHECK struct error *breakdown_select(struct store *store, const struct query *query,
					  const struct store_query *sums,
					  struct breakdown *breakdown);
// Adds the running times to what breakdown_select has found with the same sums.
MUST_CHECK struct error *breakdown_read_times(struct store *store, const struct query *query,
					      const struct store_query *sums,
					      struct breakdown *breakdown);
void breakdown_clear(struct breakdown *breakdown);
#define cleanup_breakdown_clear breakdown_clear

// Counts the shares, from `first` on, that have the same key as `first`.
size_t breakdown_count_values(const struct breakdown *breakdown, const struct share *first);

// Says whether the event is a level. If it is, the weights are in the unit of store/levels.h.
bool breakdown_is_of_level(const struct breakdown *breakdown);

// The weight for each second: cores of CPU time, threads that wait, bytes or events a second. For a
// level it is the average in bytes.
double breakdown_rate(const struct breakdown *breakdown, uint64_t weight, uint64_t running_ns);
// The name of the unit of breakdown_rate.
const char *breakdown_rate_unit(const struct breakdown *breakdown);
// The rate as a table shows it: a plain number, or for a level a size.
struct quantity_text breakdown_format_rate(const struct breakdown *breakdown, double rate);
