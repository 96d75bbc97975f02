// Counts perf events for threads, or for every CPU, without sampling and without BPF. stat/run.c
// calls it, on the main thread.
#pragma once

#include "capture/kernel/perf_event.h"
#include "proc/process.h"
#include "stat/totals.h"

struct open_counter {
	char *name;
	struct perf_event_attr attr;
	bool was_named;
	bool is_supported;
	struct fd_vec fds;
	struct counter_reading taken;
};

// Zero-initialise it.
struct counters {
	VEC(struct open_counter) list;
	bool lacks_kernel; // we may count only what happens in user mode
};

// `lists` holds the values of -e. Without any, the events are perf's usual ones. `detailed` adds
// those of the caches.
MUST_CHECK struct error *counters_choose(struct counters *counters, const struct string_vec *lists,
					 bool detailed, bool of_cpus);

struct counted {
	struct pid_vec tids; // or none, for every CPU
	bool inherits;	     // the threads and processes that they start count too
	bool from_exec;
};

MUST_CHECK struct error *counters_start(struct counters *counters, const struct counted *counted);
// Adds what was counted since the start, or since the last call, as one run.
void counters_take(struct counters *counters, struct stat_totals *totals);

void counters_clear(struct counters *counters);
#define cleanup_counters_clear counters_clear
