// Warns when a CPU quota has held a sampled process back, which a profile of CPU time cannot show
// by itself. It compares the cgroup's own counters at the process's first sample and at the end of
// a window. The process table and the code that closes a window call it, on the capture thread.
#pragma once

#include "base/map.h"
#include "capture/process/facts.h"
#include "proc/cpu_quota.h"

struct watched_quota {
	struct cpu_quota quota;
	struct cpu_throttling before;
	struct process_facts first; // only its pid and its name
};

// Zero-initialise it.
struct quotas {
	struct map seen; // by the text of /proc/PID/cgroup
	VEC(struct watched_quota) watched;
};

void quotas_watch(struct quotas *quotas, const struct process_facts *facts);
// Adds a warning for each cgroup that was throttled since the last call.
void quotas_report(struct quotas *quotas, struct profile *notes);
void quotas_clear(struct quotas *quotas);
