#include "server/query_slots.h"

#include "base/clock.h"

#include <errno.h>
#include <malloc.h>

#define TIMEOUT_NS (30 * NS_PER_S)
#define DEFAULT_MEMORY (4ULL << 30)

// A slot's share of the memory is for the sums that the store returns. Applying a view and writing
// a format take up to three times as much on top (query/output_memory.h).
static const struct {
	unsigned slots;
	unsigned share; // one part in this many of all memory
} sizes[] = {[QUERY_SMALL] = {4, 256}, [QUERY_LARGE] = {1, 8}};

static bool take(struct query_slots *slots, enum query_size size, uint64_t deadline_ns)
{
	struct timespec deadline = {deadline_ns / NS_PER_S, deadline_ns % NS_PER_S};
	bool in_time = true;
	pthread_mutex_lock(&slots->mutex);
	while (in_time && slots->taken[size] == sizes[size].slots)
		in_time = !pthread_cond_clockwait(&slots->freed, &slots->mutex, CLOCK_MONOTONIC,
						  &deadline);
	slots->taken[size] += in_time;
	pthread_mutex_unlock(&slots->mutex);
	return in_time;
}

static void give_back(struct query_slots *slots, enum query_size size)
{
	// Otherwise each thread's malloc arena would keep the largest result that it has seen.
	malloc_trim(0);
	pthread_mutex_lock(&slots->mutex);
	slots->taken[size]--;
	pthread_cond_broadcast(&slots->freed);
	pthread_mutex_unlock(&slots->mutex);
}

struct error *query_slots_run(struct query_slots *slots,
			      struct error *(*run)(void *context, struct query_limits limits),
			      void *context)
{
	uint64_t deadline_ns = clock_monotonic_ns() + TIMEOUT_NS;
	for (enum query_size size = QUERY_SMALL;; size++) {
		if (!take(slots, size, deadline_ns))
			return error_errno(ETIMEDOUT, "too many queries are running");
		size_t max_memory = (slots->memory ?: DEFAULT_MEMORY) / sizes[size].share;
		struct error *err = run(context, (struct query_limits){deadline_ns, max_memory});
		give_back(slots, size);
		if (!err || err->errnum != EFBIG || size == QUERY_LARGE)
			return err;
		error_destroy(err);
	}
}
