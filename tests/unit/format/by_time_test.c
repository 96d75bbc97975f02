#include "base/clock.h"
#include "format/format.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "support/sketch.h"

#include <time.h>

static void use_utc(void)
{
	setenv("TZ", "UTC", 1);
	tzset();
}

TestSuite(by_time, .init = use_utc);

// Half a core in Shop.serve throughout.
static struct profile *steady_cpu(void)
{
	struct profile *profile = sketch_create(NULL, 0);
	for (uint64_t at_ms = 0; at_ms < 10000; at_ms += 100)
		sketch_add(profile, (struct sketch_row){"Shop.serve", 5, .at_ms = at_ms});
	return profile;
}

Test(by_time, a_burst_of_cpu_is_named_by_the_applications_method)
{
	CLEANUP(profile_destroy) struct profile *profile = steady_cpu();
	expect_contains(sketch_write(profile, "text", "--by time"), "No step is clearly worse");
	sketch_add(profile,
		   (struct sketch_row){"Report.build;java/util/Arrays.sort", 150, .at_ms = 7300});
	sketch_add(profile, (struct sketch_row){"mark", 50, "thread=GC Thread#0", .at_ms = 2000});
	char *text = sketch_write(profile, "text", "--by time");
	expect_contains(text, "in steps of 1 s: usually 0.50 cores, 0.50 of them in Shop.serve\n");
	expect_contains(text, "14:05:02 +2s      1.00  ########          +0.50 in [gc]\n"
			      "14:05:03 +3s      0.50  ####\n");
	expect_contains(text, "14:05:07 +7s      2.00  ################  +1.50 in Report.build\n");
	expect_contains(text, "Worst: 14:05:07 +7s\n"
			      "  1.50 cores more than usual in Report.build\n"
			      "  to see only that time: --from +7s --to +8s\n");

	text = sketch_write(profile, "text", "--by time:200ms --from +6s");
	expect_contains(text, "Worst: 14:05:07.200\n");
	expect_contains(text, "--from @1769868307.200 --to @1769868307.400\n");
}

// The total is the same in every second, and the heaviest place is the same too.
Test(by_time, wall_names_what_changed_and_cuts_long_waits_at_the_edges)
{
	CLEANUP(profile_destroy)
	struct profile *profile =
		SKETCH({"Main.join", 10000, "thread=main,state=wait", "wall"},
		       {"Pool.take", 10000, "thread=spare,state=park,idle=true", "wall"},
		       {"Shop.serve", 4500, "thread=a,state=running", "wall"},
		       {"Db.query", 1250, "thread=a,state=net,peer=db:5432", "wall", 4500},
		       {"Shop.serve", 4250, "thread=a,state=running", "wall", 5750});
	char *text = sketch_write(profile, "text", "--by time");
	expect_contains(
		text,
		"+3s      2.00  ########--------\n"
		"14:05:04 +4s      2.00  ####------------  +0.50 in Db.query (net, db:5432)\n"
		"14:05:05 +5s      2.00  ##--------------  +0.75 in Db.query (net, db:5432)\n");
	expect_contains(text, "Worst: 14:05:05 +5s\n");
	expect_contains(sketch_write(profile, "text", "--by time --idle"), "usually 3.00 threads");
}

static void add_request(struct profile *profile, uint64_t at_ms, uint64_t length_ms, bool listed)
{
	struct request request = {profile->start_ns + at_ms * NS_PER_MS, length_ms * NS_PER_MS};
	profile_count_request(profile, &request);
	if (listed)
		profile_add_request(profile, &request);
}

Test(by_time, slow_requests_decide_before_pauses_and_those_before_samples)
{
	CLEANUP(profile_destroy) struct profile *profile = steady_cpu();
	sketch_add(profile, (struct sketch_row){"Report.build", 150, .at_ms = 7300});
	profile_add_pause(profile,
			  &(struct pause){.start_ns = profile->start_ns + 2900 * NS_PER_MS,
					  .duration_ns = 400 * NS_PER_MS,
					  .cause = profile_add_string(profile, "G1CollectFull")});
	char *text = sketch_write(profile, "text", "--by time");
	expect_contains(text, "+2s      0.50  ####               100 ms\n");
	expect_contains(text,
			"Worst: 14:05:03 +3s\n  paused for 300 ms, longest for G1CollectFull\n");

	for (uint64_t at_ms = 0; at_ms < 10000; at_ms += 1000)
		add_request(profile, at_ms, 8, true);
	add_request(profile, 5990, 900, true);
	add_request(profile, 100, 8, false);
	text = sketch_write(profile, "text", "--by time");
	expect_contains(text,
			"+4s      0.50  ####                    1     8 ms     8 ms     8 ms");
	expect_contains(text, "Worst: 14:05:05 +5s\n  p99 was 900 ms, and is usually 8 ms\n");
	expect_contains(text, "because their times were not kept: 1\n");

	add_request(profile, 6900, 1000, true);
	expect_contains(sketch_write(profile, "text", "--by time"),
			"may have lasted into 14:05:07 +7s:\n"
			"  1.50 cores more than usual in Report.build\n"
			"  to see only that time: --from +6s --to +8s\n");
}

Test(by_time, chance_alone_seldom_makes_a_second_the_worst)
{
	uint64_t seed = 1;
	unsigned alarms = 0;
	for (int run = 0; run < 200; run++) {
		CLEANUP(profile_destroy) struct profile *profile = sketch_create(NULL, 0);
		for (int i = 0; i < 30 << run % 6; i++)
			sketch_add(profile,
				   (struct sketch_row){format("M.m%d", (int)random_below(&seed, 8)),
						       1, .at_ms = random_below(&seed, 10000)});
		alarms += !!strstr(sketch_write(profile, "text", "--by time"), "Worst");
	}
	cr_expect_leq(alarms, 2);
}

Test(by_time, the_step_fits_the_length_and_a_remainder_keeps_its_rate)
{
	static const struct {
		uint64_t length_ms;
		const char *step;
	} cases[] = {{1004, "100 ms"}, {3000, "500 ms"}, {5000, "1 s"},
		     {60200, "1 s"},   {600700, "10 s"}, {7200000, "120 s"}};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(profile_destroy)
		struct profile *profile = SKETCH({"a", cases[i].length_ms, "state=net", "wall"});
		profile->end_ns = profile->start_ns + cases[i].length_ms * NS_PER_MS;
		char *text = sketch_write(profile, "text", "--by time");
		expect_contains(text, format("in steps of %s:", cases[i].step));
		expect_contains(text, " 1.00  ----------------\n\nNo step");
	}
}

Test(by_time, bad_steps_and_missing_times_are_errors)
{
	CLEANUP(view_clear) struct view view = {0};
	expect_error(sketch_parse_view("--by time:soon", &view), "--by time:soon");
	expect_error(sketch_parse_view("--by time:0", &view), "from 1 up");
	assert_ok(sketch_parse_view("--by time:1ms", &view));
	CLEANUP(profile_destroy) struct profile *profile = steady_cpu();
	const struct format *text;
	assert_ok(format_by_name("text", &text));
	expect_error(format_write(text, profile, &view, stdout), "more than 3,600 rows");
	profile->samples.items[0].time_ns = 0;
	expect_error(format_write(text, profile, &view, stdout), "needs times");
}

Test(by_label, gives_each_value_a_root_frame)
{
	CLEANUP(profile_destroy)
	struct profile *profile =
		SKETCH({"a", 1, "endpoint=GET /,thread=w-1"}, {"a", 2, "thread=w-2"});
	cr_expect_str_eq(sketch_write(profile, "collapsed", "--by endpoint"),
			 "GET /;a 1\n[no endpoint];a 2\n");
	cr_expect_str_eq(sketch_write(profile, "collapsed", "--by pool"), "w-N;a 3\n");
}
