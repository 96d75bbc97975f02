// Spreads the samples of one measure over the rows of --by time, and finds what each row has more
// of than a usual row. It does not report the heaviest place, because a thread that waits in one
// place throughout is heavy in every row. The text format calls it, on the thread that writes the
// output.
#pragma once

#include "profile/analysis/measure.h"
#include "profile/analysis/time_rows.h"
#include "profile/model/classify.h"
#include "profile/model/state.h"

// Where threads spent time. Waits for a CPU or for the end of a safepoint hit all code alike, so
// they have no frame.
struct place {
	enum thread_state state;
	enum category category; // CATEGORY_NATIVE unless it is in one of the JVM's own threads
	uint32_t frame;		// the caller, as in struct call_site; or 0
	const char *peer;	// or NULL
};

// A rate is a weight divided by nanoseconds. It gives cores, threads, or bytes or events per
// nanosecond.
struct series_row {
	uint64_t recorded_ns; // for how much of the row the event was recorded
	double rate;
	double running, ready; // the parts of `rate` on a CPU and waiting for one
	// These two are 0 unless they are beyond the noise and the usual variation.
	double total_change; // from the usual rate
	double excess;	     // how far `place` is above its usual rate; no other place is further
	struct place place;
};

struct time_series {
	VEC(struct series_row) rows;
	double usual_rate; // the median
	// The place with the highest median rate. That median may be 0.
	struct place usual_place;
	double usual_place_rate;
};

// `ret` must be zeroed. Afterwards it refers to the measure's profile.
void time_series_compute(const struct measure *measure, const struct view *view,
			 const struct time_rows *rows, struct time_series *ret);
void time_series_clear(struct time_series *series);
#define cleanup_time_series_clear time_series_clear

// Returns the lower median, or 0 if there are no values. It reorders the values.
double median_of(double *values, size_t count);
