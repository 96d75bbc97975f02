// Says when a background recording ends or starts its next file: after a length of time, or at a
// time of day, as async-profiler's --timeout and --loop do. It keeps no state, so any thread may
// call it.
#pragma once

#include "base/error.h"

#include <stdint.h>

// A zero-initialised schedule is never due.
struct schedule {
	uint64_t length_ns; // or 0
	bool is_daily;
	int hour, minute, second; // local time
};

// Takes a duration, which counts seconds if it has no unit, or HH:MM[:SS]. Returns a usage error.
MUST_CHECK struct error *schedule_parse(const char *text, struct schedule *ret);

static inline bool schedule_is_set(const struct schedule *schedule)
{
	return schedule->length_ns || schedule->is_daily;
}

// Returns the time from `unix_ns` until the schedule is next due, or 0 for never.
uint64_t schedule_wait_ns(const struct schedule *schedule, uint64_t unix_ns);
