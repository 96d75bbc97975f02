#include "http/backoff.h"

#include "support/check.h"

Test(backoff, doubles_up_to_a_minute_with_jitter)
{
	for (unsigned failures = 1; failures < 100; failures++) {
		uint64_t ceiling_ns =
			failures < 8 ? BACKOFF_FIRST_NS << (failures - 1) : 60 * NS_PER_S;
		uint64_t least_ns = UINT64_MAX, most_ns = 0;
		for (int i = 0; i < 200; i++) {
			uint64_t wait_ns = backoff_ns(failures, 0);
			least_ns = MIN(least_ns, wait_ns);
			most_ns = MAX(most_ns, wait_ns);
		}
		cr_assert(least_ns >= ceiling_ns / 2 && most_ns <= ceiling_ns &&
			  most_ns - least_ns > ceiling_ns / 4);
	}
}

Test(backoff, waits_as_long_as_the_server_asks_up_to_an_hour)
{
	cr_expect_geq(backoff_ns(1, 300 * NS_PER_S), 300 * NS_PER_S);
	cr_expect_leq(backoff_ns(1, 86400 * NS_PER_S), 3601 * NS_PER_S);
}
