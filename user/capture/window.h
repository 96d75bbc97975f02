// Opens and closes the windows of a capture. Closing one accounts for each thread's time up to the
// edge, counts what was lost, and copies the samples into a profile of their own. The capture calls
// it on its thread.
#pragma once

#include "capture/dispatch.h"

// Zero-initialise it, and set the members above the first blank line.
struct windows {
	struct programs *programs;
	const struct trigger_vec *triggers;
	struct dispatcher *dispatcher;
	struct processes *processes;
	struct names *names;
	struct stacks *stacks;
	struct threads *threads;
	struct accounting *accounting;

	struct control reported; // the loss counters as of the last window
	uint64_t reported_skips;
	size_t names_limit; // in bytes; past it, the next window starts its names afresh
};

void window_open(struct windows *windows, uint64_t start_ns);
// Walks the open waits that began before this time.
void window_scan_open_waits(struct windows *windows, uint64_t before_ns);
// Unless it is the last, this also opens the next window. The caller owns the profile.
struct profile *window_close(struct windows *windows, bool last);
