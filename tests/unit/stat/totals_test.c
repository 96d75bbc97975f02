// Tests the arithmetic of hardware counters, which a virtual machine does not have.
#include "stat/totals.h"

#include "cli/stat_report.h"
#include "support/folded.h"
#include "support/formats.h"

static void add(struct stat_totals *totals, const char *name, uint32_t type, uint64_t config,
		struct counter_reading reading)
{
	struct counter_total total = {name, {.type = type, .config = config}, true};
	counter_total_add(&total, reading);
	VEC_PUSH(&totals->counters, total);
}

Test(stat_totals, multiplexed_counters_are_scaled_before_their_ratios)
{
	struct stat_totals totals = {0};
	figure_add(&totals.elapsed_ns, 4e9);
	add(&totals, "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
	    (struct counter_reading){2e9, 2e9, 2e9});
	add(&totals, "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
	    (struct counter_reading){3e9, 2e9, 1e9});
	add(&totals, "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS,
	    (struct counter_reading){2.25e9, 2e9, 0.5e9});
	add(&totals, "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	    (struct counter_reading){0, 2e9, 0});
	struct blob fields, screen;
	FILE *out = blob_open(&fields);
	stat_report_write_fields(&totals, "", ",", out);
	fclose(out);
	cr_expect_str_eq(fields.data,
			 "2000.00,msec,task-clock,2000000000,100.00,0.500,CPUs utilized\n"
			 "6000000000,,cycles,1000000000,50.00,3.000,GHz\n"
			 "9000000000,,instructions,500000000,25.00,1.500,insn per cycle\n"
			 "<not counted>,,branches,0,0.00,,\n");
	out = blob_open(&screen);
	stat_report_write(&totals, "x", out);
	fclose(out);
	expect_contains(screen.data, "1.500 insn per cycle  (scaled up from 25.00% of the time)\n");
	free(fields.data);
	free(screen.data);
	stat_totals_clear(&totals);
}

Test(stat_totals, the_error_is_that_of_the_mean)
{
	struct figure figure = {0};
	for (int value = 8; value <= 12; value += 2)
		figure_add(&figure, value);
	expect_near(figure.mean, 10, 1e-9);
	expect_near(figure_error_percent(&figure), 11.547, 0.001);
}
