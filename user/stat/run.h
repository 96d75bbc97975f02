// Runs one measurement of `smolder stat`: it counts from the start of a command, or for a running
// target until the duration has passed or a signal comes. The command calls it on the main thread.
#pragma once

#include "proc/process.h"
#include "record/recording.h"
#include "stat/totals.h"

struct stat_plan {
	struct string_vec events; // each a list with commas
	bool detailed;
	struct pid_vec tids; // if there are any, only these threads are counted
	bool without_children;
	// If this is not 0, the totals are given to `show` and cleared this often, and at the end.
	uint64_t interval_ns;
	void (*show)(void *context, const struct stat_totals *totals, uint64_t since_start_ns);
	void *context;
};

// The recording has been prepared. It gives the target, the command and the timing, and takes no
// samples. This adds one run to the totals.
MUST_CHECK struct error *stat_run(struct recording *recording, const struct stat_plan *plan,
				  struct stat_totals *totals);
