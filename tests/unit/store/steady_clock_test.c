#include "store/steady_clock.h"

#include "base/clock.h"
#include "support/check.h"

// In seconds: the time since boot, the clock's reading, and then the step and the age expected.
static void expect_readings(const int64_t (*rows)[4], size_t count)
{
	struct steady_clock clock = {.trust_after_ns = 100 * NS_PER_S};
	for (size_t i = 0; i < count; i++) {
		int64_t step_ns =
			steady_clock_update(&clock, rows[i][1] * NS_PER_S, rows[i][0] * NS_PER_S);
		cr_expect_eq(step_ns, rows[i][2] * (int64_t)NS_PER_S, "row %zu", i);
		cr_expect_eq(clock.now_ns, rows[i][3] * NS_PER_S, "row %zu", i);
	}
}

Test(steady_clock, a_step_forward_counts_once_it_has_lasted)
{
	static const int64_t rows[][4] = {{0, 5000, 0, 5000},
					  {10, 9010, 4000, 5010},
					  {90, 9090, 0, 5090},
					  {110, 9110, 0, 9110}};
	expect_readings(rows, ARRAY_SIZE(rows));
}

Test(steady_clock, a_step_back_counts_at_once_and_so_does_its_correction)
{
	static const int64_t rows[][4] = {
		{0, 5000, 0, 5000}, {10, 1010, -4000, 1010}, {20, 5020, 4000, 5020}};
	expect_readings(rows, ARRAY_SIZE(rows));
}
