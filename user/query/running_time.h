// Finds for how long the subjects of a query ran, which is the time that every rate divides by. A
// subject is a selection, or one value of a label within the selection. It runs during the windows
// that hold its samples, and a process also runs during the windows in between. The other modules
// of this folder call it, on the thread that runs the query.
#pragma once

#include "base/map.h"
#include "store/store.h"

struct interval {
	uint64_t start_ns, end_ns;
};

DEFINE_VEC(interval_vec, struct interval)

struct recorded_interval {
	uint64_t start_ns, end_ns;
	uint64_t before_ns; // the length of all earlier intervals
};

// A zero-initialised struct says that nothing ran.
struct running_time {
	struct profile *spans;	     // as store/spans.h describes them
	struct interval_vec windows; // the spans of all windows, in order of their starts
	VEC(struct recorded_interval) recorded; // their union
	uint64_t range_ns;   // the length of the query's range, or 0 if it has no end
	const char *keys[2]; // by which the subjects are told apart, or NULL
	struct map subjects; // by the string ids of their values
};

// Reads the times of what `sums` selects, with the labels that it keeps. `event` is the event whose
// rates are wanted, and `has_samples` says whether the selection has any.
MUST_CHECK struct error *running_time_read(struct store *store, const struct store_query *sums,
					   const struct event *event, bool has_samples,
					   struct running_time *ret);
void running_time_clear(struct running_time *time);

// Makes each pair of values of these labels a subject. Either key may be NULL. A label such as
// `state` or `pool` describes only a part of a process, so all its values get the time of the
// process.
void running_time_group(struct running_time *time, const char *key, const char *second_key);

// The next three functions take a subject's values, where NULL stands for a missing label.
uint64_t running_time_of(const struct running_time *time, const char *value,
			 const char *second_value);
// Adds up the times for which the subject ran on each host.
uint64_t running_time_on_hosts(const struct running_time *time, const char *value);
// Fills `ret_ns` with the time for which the subject ran in the windows of each bucket.
void running_time_by_bucket(const struct running_time *time, const char *value, uint64_t start_ns,
			    uint64_t step_ns, size_t buckets, uint64_t *ret_ns);
