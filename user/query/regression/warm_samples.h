// Reads the CPU samples by which a deploy is judged. They are from the processes of the old and the
// new version, and leave out each process's warm-up. regression.c calls it, on the thread that
// judges.
//
// The samples are kept in cells of one process and one minute, because the differences between
// cells show how much of a change is noise.
#pragma once

#include "base/map.h"
#include "query/regression/deploys.h"

// No process counts in the minute in which it starts, or in the next two.
#define WARM_UP_MINUTES 3

enum deploy_side {
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDE_COUNT
};

struct cell {
	enum deploy_side side;
	uint32_t process, minute; // both count from 0
	bool counts;		  // the process was warm
	uint64_t all_ns;	  // with the JIT compiler's time
	uint64_t cold_ns;	  // in loading classes, and in code that is not optimised yet
	double cpu_ns;		  // of its points
	double work;		  // what a cost is divided by: at first, `cpu_ns`
};

struct point {
	uint32_t cell, stack;
	const char *endpoint; // or NULL outside requests
	uint64_t count;
	double cpu_ns;
};

struct sampled_process {
	enum deploy_side side;
	const char *host;
	uint32_t first_minute, minutes;
	uint64_t samples;
	bool is_read;
};

// Zero-initialise it.
struct warm_samples {
	struct store_query query; // selects the service, or those of its hosts that are read
	struct profile *profile;  // holds the stacks and the endpoints
	VEC(struct cell) cells;
	VEC(struct point) points; // only of the cells that count, and none of the JIT compiler
	VEC(struct sampled_process) processes;
	// This much of the new version's CPU time may still be due to its warm-up.
	double cold_percent;

	char *conditions[3];
	struct intern process_keys, hosts;
	struct map cell_of; // by process and minute
};

// It takes the end of the range and the limits from `range`.
MUST_CHECK struct error *warm_samples_read(struct store *store, const struct deploy *deploy,
					   const struct store_query *range,
					   struct warm_samples *ret);
void warm_samples_clear(struct warm_samples *samples);
#define cleanup_warm_samples_clear warm_samples_clear

// The cell of these labels in another result of `samples->query`, or NULL if it has none.
struct cell *warm_samples_find_cell(const struct warm_samples *samples,
				    const struct profile *profile, uint32_t labels,
				    uint64_t time_ns);
