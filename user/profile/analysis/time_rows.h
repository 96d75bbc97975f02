// Cuts a recording into equal steps of time, and sums up the requests and pauses of each. These are
// the rows of --by time. The text format makes them for a profile and a query makes them for a
// store, on any thread.
#pragma once

#include "profile/model/histogram.h"
#include "profile/model/profile.h"

// The step is chosen so that there are about this many rows at most, unless the user gives one.
#define USUAL_TIME_ROWS 60
#define MAX_TIME_ROWS 3600

struct time_row {
	uint64_t recorded_ns;	   // for how much of the step there are samples; rates divide by it
	struct histogram requests; // those that began in it
	uint64_t paused_ns;
	uint64_t longest_pause_ns;
	const char *pause_cause; // of the longest, or NULL
};

// Zero-initialise it.
struct time_rows {
	uint64_t start_ns, step_ns;
	VEC(struct time_row) list;
	bool of_windows; // a store's: all that a window holds counts for the row in which it starts
	uint64_t unlisted_requests; // were counted, but have no times
	struct intern causes;
};

// Makes empty rows. Returns a usage error if there would be too many.
MUST_CHECK struct error *time_rows_lay_out(struct time_rows *rows, uint64_t start_ns,
					   uint64_t step_ns, size_t count);
// Makes and fills the rows of a profile with exact times. A step of 0 picks one. A remainder of
// less than half a step joins the last row.
MUST_CHECK struct error *time_rows_of_profile(const struct profile *profile, uint64_t step_ns,
					      struct time_rows *ret);
// Adds all distributions of requests and all pauses of some windows to one row.
void time_rows_add_windows(struct time_rows *rows, size_t row, const struct profile *windows);
void time_rows_clear(struct time_rows *rows);
#define cleanup_time_rows_clear time_rows_clear

// A time outside of all rows belongs to the nearest.
size_t time_rows_find(const struct time_rows *rows, uint64_t time_ns);
// How much of the interval lies in the row, whose index is one that time_rows_find can give for it.
uint64_t time_rows_overlap_ns(const struct time_rows *rows, size_t row, uint64_t start_ns,
			      uint64_t end_ns);
