#include "profile/model/distribution.h"
#include "support/check.h"

#include <inttypes.h>
#include <math.h>

Test(histogram, percentiles_of_merged_halves_are_within_two_percent_of_the_sorted_values)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		uint64_t state = seed, durations[1000], sum = 0;
		struct histogram halves[2] = {0};
		for (size_t i = 0; i < ARRAY_SIZE(durations); i++) {
			sum += durations[i] =
				random_below(&state, 2ULL << random_below(&state, 45));
			histogram_add(&halves[i % 2], durations[i], 1);
		}
		histogram_merge(&halves[0], &halves[1]);
		qsort(durations, ARRAY_SIZE(durations), sizeof(*durations), compare_u64);
		for (int percent = 1; percent <= 100; percent++) {
			double exact = (double)durations[percent * 10 - 1];
			cr_expect_leq(fabs((double)histogram_percentile(halves, percent) - exact),
				      exact * 0.016, "p%d, seed %" PRIu64, percent, seed);
		}
		cr_expect_eq(halves->sum_ns, sum);
		cr_expect_eq(halves->max_ns, durations[999]);
		histogram_clear(&halves[0]);
		histogram_clear(&halves[1]);
	}
}

Test(histogram, the_longest_duration_has_the_last_bucket)
{
	cr_expect_eq(histogram_index_of(UINT64_MAX), HISTOGRAM_BUCKET_COUNT - 1);
}

Test(histogram, waits_beyond_the_limit_are_a_loss_and_leave_room_for_endpoints)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	for (uint32_t stack = 0; stack <= DISTRIBUTION_LIMIT; stack++)
		profile_add_duration(profile, DISTRIBUTION_WAITS, stack, 0, 0, 5, 3);
	cr_assert_eq(profile->losses.count, 1);
	cr_expect_eq(profile->losses.items[0].count, 3);
	cr_expect_not_null(profile_add_duration(profile, DISTRIBUTION_REQUESTS, 0, 0, 0, 5, 1));
}
