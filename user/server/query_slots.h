// Bounds the time and the memory of the queries that the API runs at once. A few small queries run
// side by side. A query that turns out to be large runs again in the single slot for large queries.
// The routes call this module on the connection's thread.
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

enum query_size {
	QUERY_SMALL,
	QUERY_LARGE,
	QUERY_SIZE_COUNT
};

// In a zero-initialised struct, all slots are free.
struct query_slots {
	uint64_t memory; // for all queries together, or 0 for the default
	pthread_mutex_t mutex;
	pthread_cond_t freed;
	unsigned taken[QUERY_SIZE_COUNT];
};

// As in struct store_query.
struct query_limits {
	uint64_t deadline_ns;
	size_t max_memory;
};

// Waits for a slot, and calls `run`. If that fails with EFBIG, it must not have written its reply
// yet, since it is called once more with a higher limit.
MUST_CHECK struct error *
query_slots_run(struct query_slots *slots,
		struct error *(*run)(void *context, struct query_limits limits), void *context);
