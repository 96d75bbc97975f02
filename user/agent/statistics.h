// Counts the samples, losses and whole stacks of the windows that the agent has closed, and writes
// them as metrics. Only the agent's loop calls it, on the capture thread.
#pragma once

#include "capture/capture.h"

// Zero-initialise it.
struct statistics {
	struct profile *totals; // its events, losses, and a sample for each event
	uint64_t stacks, whole_stacks;
	double whole_ratio; // in the last window that had samples
};

void statistics_add(struct statistics *statistics, const struct profile *window);
void statistics_write_metrics(const struct statistics *statistics, const struct capture *capture,
			      FILE *out);
void statistics_clear(struct statistics *statistics);
