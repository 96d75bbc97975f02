// Time off the CPU, against what the waiting threads measured themselves.

#include "support/folded.h"
#include "support/jdk.h"
#include "support/recorder.h"

#include <time.h>

static double seconds_in(const char *folded, const char *pattern)
{
	return (double)folded_sum(folded, pattern) / 1e9;
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

Test(offcpu, each_kind_of_sleeper_gets_its_true_time)
{
	require_root();
	double start = now();
	char *truth = run_ok("smolder -e offcpu -t -f out.folded -- $EXAMPLES/waits %d",
			     accepting() ? 10 : 2);
	double window = now() - start;
	char *folded = read_text(temp_path("out.folded"));
	const char *names[] = {"long_wait", "short_waits", "roaming", "leaving_early",
			       "never_waking"};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		double expected = number_after(truth, names[i]);
		double measured = seconds_in(folded, format("*;%s;*", names[i]));
		cr_expect(measured > 0.97 * expected && measured < 1.03 * expected,
			  "%s: %f, not %f\n%s", names[i], measured, expected, folded);
	}
	for (const char *line = folded; *line; line = strchr(line, '\n') + 1)
		cr_expect_leq(seconds_in(folded, format("%.*s*", (int)strcspn(line, ";"), line)),
			      window);
}

Test(offcpu, java_sleeps_lie_under_the_method_that_slept)
{
	struct child sleeps = jdk_start(jdk_default(), "Sleeps");
	struct child recorder = recorder_start("-e offcpu -i 2ms %d", sleeps.pid);
	run_ok("touch go");
	child_await(&sleeps, "done");
	char *folded = recorder_stop(&recorder), *truth = read_text(sleeps.out_path);
	double nap = number_after(truth, "nap"), doze = number_after(truth, "doze");
	expect_near(seconds_in(folded, "*;Sleeps.main;Sleeps.nap;*"), nap, 0.03 * nap);
	expect_near(seconds_in(folded, "*;Sleeps.main;Sleeps.doze;*"), doze, 0.03 * doze);
}

Test(offcpu, a_java_thread_that_never_wakes_shows_the_whole_window)
{
	require_root();
	struct child sleeps = jdk_start(jdk_default(), "Sleeps");
	char *folded = run_ok("smolder -e offcpu -d 2 -o collapsed %d", sleeps.pid);
	expect_near(seconds_in(folded, "*;Sleeps.hibernate;*"), 2, 0.02);
}

Test(offcpu, wakers_name_the_method_that_released_the_lock)
{
	require_root();
	struct child handover = jdk_start(jdk_default(), "Handover 300");
	char *folded = run_ok("smolder -e offcpu --wakers --state park -d 2 -o collapsed %d",
			      handover.pid);
	cr_expect_gt(folded_share(folded,
				  "*;Handover.checkOut;*;[woken by];*;Handover.finishReport;*",
				  "*;Handover.checkOut;*"),
		     80, "%s", folded);
}
