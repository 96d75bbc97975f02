#include "http/backoff.h"

#include "base/attributes.h"

#include <sys/random.h>

uint64_t jitter_ns(uint64_t max_ns)
{
	uint64_t random;
	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
		random = clock_monotonic_ns();
	return random % (max_ns + 1);
}

uint64_t backoff_ns(unsigned failures, uint64_t asked_ns)
{
	uint64_t ceiling_ns = MIN(BACKOFF_FIRST_NS << MIN(failures - 1, 16), BACKOFF_LONGEST_NS);
	uint64_t least_ns = MAX(ceiling_ns / 2, MIN(asked_ns, BACKOFF_LONGEST_ASKED_NS));
	return least_ns + jitter_ns(ceiling_ns / 2);
}
