// Cuts a recording into equal steps of time, and sums up the requests and pauses of each. These are
// the rows of --by time. The text format makes them for a profile and a query makes them for a
// store, on any thread.
#pragma once

#include "profile/model/histogram.h"
#include "profile/model/profile.h"

// Unless the user gives a step, the step is chosen so that there are at most about this many rows.
#define USUAL_TIME_ROWS 60
#define MAX_TIME_ROWS 3600

struct time_row {
	uint64_t recorded_ns;	   // for how much of the step there are samples
	struct histogram requests; // the durations of the requests that began in the step
	uint64_t paused_ns;
	uint64_t longest_pause_ns;
	const char *pause_cause; // the cause of the longest pause, or NULL
};

// A zero-initialised struct is empty.
struct time_rows {
	uint64_t start_ns, step_ns;
	VEC(struct time_row) list;
	// The rows are a store's, and a whole window counts for the row in which it starts.
	bool of_windows;
	uint64_t unlisted_requests; // requests that were counted, but have no times
	struct intern causes;
	// A store's windows need not all have the same events. For each of these names, the
	// following list has how much of each row that event was recorded for.
	VEC(char *) events;
	struct u64_vec event_times_ns;
};

// Makes empty rows. Returns a usage error if there would be too many.
MUST_CHECK struct error *time_rows_lay_out(struct time_rows *rows, uint64_t start_ns,
					   uint64_t step_ns, size_t count);
// Makes and fills the rows of a profile with exact times. If `step_ns` is 0, it chooses a step. A
// remainder of less than half a step joins the last row.
MUST_CHECK struct error *time_rows_of_profile(const struct profile *profile, uint64_t step_ns,
					      struct time_rows *ret);
// Adds all distributions of requests and all pauses of some windows to one row.
void time_rows_add_windows(struct time_rows *rows, size_t row, const struct profile *windows);
void time_rows_clear(struct time_rows *rows);
#define cleanup_time_rows_clear time_rows_clear

// Returns for how much of a row the event was recorded. Its rates are divided by that.
uint64_t time_rows_recorded_ns(const struct time_rows *rows, size_t row, const char *event);
// Adds an event's recorded time in each row. `event` may be NULL if there is only one.
void time_rows_add_recorded(struct time_rows *rows, const char *event, const uint64_t *times_ns);

// Returns the row of a time. A time outside all rows belongs to the nearest row.
size_t time_rows_find(const struct time_rows *rows, uint64_t time_ns);
// Returns how much of the interval lies in the row. `row` must be a row that time_rows_find returns
// for some time in the interval.
uint64_t time_rows_overlap_ns(const struct time_rows *rows, size_t row, uint64_t start_ns,
			      uint64_t end_ns);
