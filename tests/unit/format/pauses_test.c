// Tests the section on safepoints and --ttsp, on made-up profiles.
#include "base/clock.h"
#include "profile/model/pause.h"
#include "support/sketch.h"

static void add_pause(struct profile *profile, uint64_t at_ms, uint64_t reach_ms,
		      uint64_t length_ms, const char *gc_cause)
{
	struct pause pause = {
		.start_ns = SKETCH_START_S * NS_PER_S + at_ms * NS_PER_MS,
		.reach_ns = reach_ms * NS_PER_MS,
		.duration_ns = length_ms * NS_PER_MS,
		.labels = profile_set_label(profile, 0, LABEL_PID, "7"),
		.cause = profile_add_string(profile, "G1CollectForAllocation"),
		.gc_cause = profile_add_string(profile, gc_cause),
		.late_labels =
			reach_ms ? profile_set_label(profile, 0, LABEL_THREAD, "sum\033") : 0,
		.late_stack =
			reach_ms ? sketch_stack(profile, "start_thread;Shop.run;Shop.sum;irq_[k]")
				 : 0,
	};
	profile_add_pause(profile, &pause);
}

Test(pauses, a_long_wait_for_a_thread_does_not_read_as_slow_gc)
{
	setenv("TZ", "UTC", true);
	struct profile *profile = SKETCH({"Shop.run", 10, "pid=7", "wall"});
	add_pause(profile, 1500, 430, 441, "Allocation Failure");
	add_pause(profile, 3000, 0, 200, "Full (Allocation Failure)");
	const char *text = sketch_write(profile, "text", "");
	expect_contains(text,
			"Safepoints: 2, 641 ms in all (6.4% of the time), the longest 441 ms");
	expect_contains(text, "67% of that was the wait for threads to stop, which is not GC work");
	expect_contains(text, "14:05:01.500    441 ms  a slow safepoint: waited 430 ms for \"sum");
	expect_contains(text, "in Shop.sum, then took 11 ms for a GC pause (Allocation Failure)");
	expect_contains(text, "at Shop.run\n");
	expect_contains(text, "200 ms  a full GC (Allocation Failure)\n");
	expect_lacks(text, "\033");
}

Test(pauses, a_large_share_comes_before_the_pools)
{
	struct profile *profile = SKETCH({"Shop.run", 10000, "pid=7,thread=main", "wall"});
	add_pause(profile, 1000, 0, 400, "Allocation Failure");
	expect_lacks(sketch_write(profile, "text", ""), "was paused");
	add_pause(profile, 3000, 0, 1600, "Full (Allocation Failure)");
	expect_contains(sketch_write(profile, "text", ""),
			"(10 s, 1.00 threads), none lost, no broken stacks\n\n"
			"The JVM was paused for 20.0% of the time. The section "
			"\"Safepoints\" below has the details.\n"
			"  The longest pause (1.60 s): a full GC (Allocation Failure)\n\nmain: ");
	expect_contains(sketch_write(profile, "text", ""),
			"  count  wait for threads  operation  cause\n");

	profile_set_property(profile, PROPERTY_RUNNING_NS "wall", "5000000000");
	expect_contains(sketch_write(profile, "text", ""), "paused for 40.0% of the time");
	expect_contains(sketch_write(profile, "text", ""), "in all (40.0% of the time)");
}

Test(pauses, the_shares_of_several_jvms_do_not_add_up)
{
	struct profile *profile = SKETCH({"Shop.run", 10, "pid=7", "wall"});
	add_pause(profile, 1000, 0, 400, "");
	add_pause(profile, 1000, 0, 400, "");
	profile->pauses.items[1].labels = profile_set_label(profile, 0, LABEL_PID, "8");
	expect_lacks(sketch_write(profile, "text", ""), "was paused");
	add_pause(profile, 3000, 0, 200, "");
	expect_contains(sketch_write(profile, "text", ""),
			"The JVM with pid 7 was paused for 6.0% of the time");
}

Test(pauses, ttsp_keeps_only_the_time_to_reach_a_safepoint_of_the_same_process)
{
	struct profile *profile = SKETCH({"Shop.before", 100, "pid=7", "wall", 900},
					 {"Shop.across", 5000, "pid=7", "wall", 900},
					 {"Shop.inGc", 50, "pid=7", "wall", 1400},
					 {"Other.run", 5000, "pid=8", "wall", 900});
	struct view view = {.ttsp = true};
	expect_error(view_apply(&view, profile, &(struct profile *){NULL}), "has none");
	add_pause(profile, 3000, 50, 60, "");
	add_pause(profile, 1000, 400, 500, "");
	const char *kept = sketch_write(profile, "collapsed", "--ttsp");
	expect_contains(kept, "Shop.across 450000000\n");
	cr_expect_eq(strchr(kept, '\n')[1], '\0', "%s", kept);
}
