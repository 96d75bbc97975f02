// Tests the verdicts of `make bench`, with its real scripts.
#include "support/child.h"

// Runs the shell lines as a benchmark, and returns the status that `make bench` would end with.
static int bench(const char *lines)
{
	const char *script =
		temp_file(format(". " SOURCE_DIR "/tests/bench/report.sh\n%s\n", lines));
	return run("BUILD=$PWD " SOURCE_DIR "/scripts/bench.sh %s", script).status;
}

Test(bench_report, a_row_passes_on_its_side_of_the_target)
{
	cr_expect_eq(bench("report cost 0.09 x '<=' 0.1"), 0);
	cr_expect_eq(bench("report cost 0.11 x '<=' 0.1"), 1);
	cr_expect_eq(bench("report speed 1e+02 x '>=' 25"), 0);
	cr_expect_eq(bench("report speed 3 x '>=' 25"), 1);
	cr_expect_eq(bench("report lost 0 ns '<=' 0"), 0);
}

Test(bench_report, a_negative_value_meets_no_target)
{
	cr_expect_eq(bench("report cost -0.4 x '<=' 0.1"), 1);
	cr_expect_eq(bench("report switches -2 '' '<=' 0"), 1);
}

Test(bench_report, what_is_no_number_fails_even_without_a_target)
{
	const char *values[] = {"''", "nan", "-nan", "inf", ".", "'1 2'"};
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		cr_expect_eq(bench(format("report a %s x '<=' 3", values[i])), 1, "%s", values[i]);
		cr_expect_eq(bench(format("report a %s x '>=' 3", values[i])), 1, "%s", values[i]);
		cr_expect_eq(bench(format("report a %s us", values[i])), 1, "%s", values[i]);
	}
	cr_expect_eq(bench("report a 1 x '<=' nan"), 1);
}

Test(bench_report, a_ratio_needs_two_positive_measurements)
{
	cr_expect_eq(bench("report cost \"$(ratio 1 20)\" x '<=' 0.1"), 0);
	const char *pairs[] = {"-1 -20", "-1 20", "1 -20", "0 20", "1 0", "'' 20"};
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		cr_expect_eq(bench(format("report cost \"$(ratio %s)\" x '<=' 0.1", pairs[i])), 1,
			     "%s", pairs[i]);
}

Test(bench_report, a_difference_may_be_negative)
{
	cr_expect_eq(bench("report_difference slowdown -0.4 % '<=' 3"), 0);
	cr_expect_eq(bench("report_difference slowdown 4 % '<=' 3"), 1);
	cr_expect_eq(bench("report_difference slowdown '' % '<=' 3"), 1);
}

Test(bench_report, a_round_without_a_number_spoils_the_median)
{
	const char *row = "report time \"$(printf '%%s\\n' %s | median)\" s '<=' 2";
	cr_expect_eq(bench(format(row, "9 1 2")), 0);
	cr_expect_eq(bench(format(row, "1 '' 2")), 1);
	cr_expect_eq(bench(format(row, "1 nan 2")), 1);
}
