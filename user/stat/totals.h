// Holds the figures of `smolder stat`, added up over its runs, and what follows from them. The
// other files of this folder fill them in, and the command prints them, all on the main thread.
#pragma once

#include "base/intern.h"

#include <linux/perf_event.h>

// One quantity, over the runs.
struct figure {
	uint32_t runs;
	double mean, squared_deviations;
};

void figure_add(struct figure *figure, double value);
// Returns the standard error of the mean, in percent of it, or 0 for a single run.
double figure_error_percent(const struct figure *figure);

// What the kernel gives for a counter. It runs for less time than it is enabled if the processor
// has too few counters for all events.
struct counter_reading {
	uint64_t value, enabled_ns, running_ns;
};

struct counter_total {
	const char *name;
	struct perf_event_attr attr;
	bool is_supported;
	bool was_named;	     // by the user
	struct figure value; // scaled up to the whole time; without runs if it was never counted
	uint64_t enabled_ns, running_ns;
};

void counter_total_add(struct counter_total *total, struct counter_reading reading);
// Returns whether the counter counts nanoseconds of CPU time.
bool counter_is_clock(const struct counter_total *total);

// The remaining structs hold sums over the runs.
struct pool_total {
	const char *name;
	uint64_t threads, cpu_ns, system_ns, allocated_bytes;
};

struct collector_total {
	const char *name;
	uint64_t count, time_ns;
};

struct jvm_totals {
	uint32_t count;	   // of the JVMs in the run that had most
	bool has_counters; // for the collectors and the safepoints
	bool has_allocation;
	VEC(struct collector_total) collectors;
	uint64_t safepoints, safepoint_ns, reach_ns;
	VEC(struct pool_total) pools;
	uint64_t cpu_ns; // of the processes, which includes what no pool was seen to use
	uint64_t ended_threads;
	uint64_t unread_ns; // the longest time for which an ended thread or JVM went unread
};

// Zero-initialise it.
struct stat_totals {
	struct figure elapsed_ns;
	struct figure user_ns, system_ns; // of a command; without runs for any other target
	VEC(struct counter_total) counters;
	struct jvm_totals jvm;
	struct intern notes; // sentences on what is missing, and why
	struct intern names, pool_names;
};

// These two add the row if it is new.
struct pool_total *stat_totals_pool(struct stat_totals *totals, const char *name);
struct collector_total *stat_totals_collector(struct stat_totals *totals, const char *name);

// What perf prints beside a counter, such as 1.2 "insn per cycle". `unit` is NULL for nothing.
struct metric {
	double value;
	const char *unit;
};

struct metric stat_totals_metric(const struct stat_totals *totals,
				 const struct counter_total *counter);

void stat_totals_clear(struct stat_totals *totals);
#define cleanup_stat_totals_clear stat_totals_clear
