#include "profile/model/bounded.h"

#include "support/folded.h"
#include "support/formats.h"
#include "support/sketch.h"

#define LIMIT (1 << 20)
#define ROWS 500

// Each window has one hot stack, and rare ones of which there are `variety` in all.
static struct profile *add_windows(unsigned windows, unsigned variety)
{
	struct bounded_profile bounded = {LIMIT};
	uint64_t seed = variety;
	for (unsigned i = 0; i < windows; i++) {
		CLEANUP(profile_destroy)
		struct profile *window = SKETCH({"main;hot", 100, .at_ms = 1000 * i});
		for (unsigned row = 0; row < ROWS; row++) {
			char stack[32];
			snprintf(stack, sizeof(stack), "main;rare%lu",
				 random_below(&seed, variety));
			sketch_add(window,
				   (struct sketch_row){stack, 1, .at_ms = 1000 * i + 2 * row});
		}
		profile_warn(window, "window %u", i);
		bounded_profile_add(&bounded, window);
		cr_assert_leq(profile_memory(bounded.sum), LIMIT);
	}
	const char *folded = collapsed_of(bounded.sum);
	cr_expect_eq(folded_sum(folded, "*"), windows * (100 + ROWS));
	cr_expect_eq(folded_sum(folded, "main;hot"), windows * 100);
	cr_expect_lt(bounded.sum->warnings.count, 30);
	return bounded.sum;
}

Test(bounded, keeps_everything_below_the_limit)
{
	struct profile *sum = add_windows(3, 10);
	cr_expect_eq(sum->resolution_ns, RESOLUTION_EXACT);
	expect_lacks(warnings_of(sum), "--memlimit");
}

Test(bounded, gives_up_times_before_stacks)
{
	struct profile *sum = add_windows(100, 10);
	cr_expect_gt(sum->resolution_ns, RESOLUTION_EXACT);
	expect_contains(warnings_of(sum), "were rounded");
	expect_lacks(collapsed_of(sum), MARKER_OVER_LIMIT);
}

Test(bounded, counts_the_rarest_stacks_under_a_marker)
{
	struct profile *sum = add_windows(100, 1000000);
	expect_contains(warnings_of(sum), MARKER_OVER_LIMIT);
	cr_expect_gt(folded_sum(collapsed_of(sum), MARKER_OVER_LIMIT), 0);
}
