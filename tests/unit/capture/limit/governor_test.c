// Tests the governor against simulated loads whose cost halves with each step of the slowdown.
#include "base/clock.h"
#include "capture/limit/governor.h"
#include "support/check.h"

#define ALLOWED_CPUS 0.02

// Runs for this many seconds, and returns the mean cost.
static double simulate(struct governor *governor, int seconds, double hooks_cpus,
		       double unslowed_cpus, uint64_t *seed)
{
	double sum = 0;
	for (int second = 0; second < seconds; second++) {
		double noise = 0.8 + (double)random_below(seed, 400) / 1000;
		double other_cpus = noise * unslowed_cpus / (1 << governor->slowdown);
		governor_update(governor, (struct spending){NS_PER_S, hooks_cpus, other_cpus});
		sum += hooks_cpus + other_cpus;
	}
	return sum / seconds;
}

Test(governor, any_load_settles_below_the_limit_and_not_far_below_it)
{
	for (uint64_t seed = 1, round = 0; round < 500; round++) {
		struct governor governor = governor_make(ALLOWED_CPUS, 6 * NS_PER_S, 10);
		double hooks_cpus = ALLOWED_CPUS * (double)random_below(&seed, 50) / 100;
		double unslowed_cpus = ALLOWED_CPUS * (double)(10 + random_below(&seed, 1000)) / 10;
		simulate(&governor, 20, hooks_cpus, unslowed_cpus, &seed);
		double cost = simulate(&governor, 600, hooks_cpus, unslowed_cpus, &seed);
		// The governor's balance of saved or overspent CPU time can change by six seconds'
		// worth in each direction.
		cr_assert_leq(cost, ALLOWED_CPUS * 612 / 600, "round %lu", round);
		cr_assert_geq(cost, ALLOWED_CPUS / 3, "round %lu", round);

		simulate(&governor, 60, hooks_cpus, ALLOWED_CPUS / 10, &seed);
		cr_assert_eq(governor.slowdown, 0, "round %lu", round);
	}
}

Test(governor, a_burst_is_paid_from_savings)
{
	uint64_t seed = 1;
	struct governor governor = governor_make(ALLOWED_CPUS, 60 * NS_PER_S, 10);
	simulate(&governor, 2, 0, 20 * ALLOWED_CPUS, &seed);
	cr_expect_eq(governor.slowdown, 0);
	simulate(&governor, 2, 0, 20 * ALLOWED_CPUS, &seed);
	cr_expect_gt(governor.slowdown, 0);
}

Test(governor, hooks_over_the_limit_are_reported_and_cost_no_samples)
{
	uint64_t seed = 1;
	struct governor governor = governor_make(ALLOWED_CPUS, NS_PER_S, 10);
	simulate(&governor, 10, 2 * ALLOWED_CPUS, ALLOWED_CPUS / 10, &seed);
	cr_expect(governor.is_powerless);
	cr_expect_eq(governor.slowdown, 0);
	simulate(&governor, 1, 0, ALLOWED_CPUS / 10, &seed);
	cr_expect_not(governor.is_powerless);
}

Test(governor, a_load_that_the_largest_slowdown_cannot_mend_is_reported)
{
	uint64_t seed = 1;
	struct governor governor = governor_make(ALLOWED_CPUS, NS_PER_S, 4);
	simulate(&governor, 10, 0, 100 * ALLOWED_CPUS, &seed);
	cr_expect(governor.is_powerless);
	cr_expect_eq(governor.slowdown, 4);
}
