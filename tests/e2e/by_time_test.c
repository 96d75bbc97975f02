// Tests --by time on the command line, for a recording, a file and a store.
#include "base/clock.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "store/store.h"
#include "support/recorder.h"
#include "support/sketch.h"

Test(by_time, a_recording_and_its_file_give_the_same_rows, .init = require_root)
{
	char *recorded = run_ok("smolder -e wall --by time:100ms -f - -f saved.pb.gz -- sleep 0.6");
	expect_contains(recorded, "wall by time, in steps of 100 ms: usually 1.00 threads");
	expect_contains(recorded, " +0.4s ");
	cr_expect_str_eq(run_ok("smolder convert saved.pb.gz --by time:100ms"), recorded);
}

Test(by_time, what_cannot_show_it_refuses_before_any_work)
{
	static const char *const commands[] = {
		"-f x.html 1", "convert missing -o svg", "diff a b",
		"top 1",       "query --top method",	 "query --store missing -o html",
	};
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct outcome outcome = run("smolder %s --by time", commands[i]);
		cr_expect_eq(outcome.status, 2, "%s", commands[i]);
		expect_contains(outcome.err, "--by time");
	}
}

// The recording starts 3 s after a round time, and uses half a core.
static void write_window(struct store *store, uint64_t index, bool is_bad)
{
	CLEANUP(profile_destroy) struct profile *profile = sketch_create(NULL, 0);
	profile->start_ns += (3 + 10 * index) * NS_PER_S;
	profile->end_ns = profile->start_ns + 10 * NS_PER_S;
	sketch_add(profile, (struct sketch_row){"Shop.serve", 500, "service=shop,pid=7"});
	uint32_t labels = profile->samples.items[0].labels;
	for (int i = 0; i < 20; i++)
		profile_count_request(profile, &(struct request){profile->start_ns, 8 * NS_PER_MS,
								 .labels = labels});
	if (is_bad) {
		sketch_add(profile,
			   (struct sketch_row){"Report.build", 1500, "service=shop,pid=7"});
		uint64_t late_ns = profile->end_ns - NS_PER_S;
		profile_count_request(
			profile, &(struct request){late_ns, 700 * NS_PER_MS, .labels = labels});
		profile_add_pause(profile, &(struct pause){late_ns, .duration_ns = 600 * NS_PER_MS,
							   .labels = labels});
	}
	assert_ok(store_write(store, &(struct window){.profile = profile}, 1));
}

Test(by_time, a_store_has_a_row_for_each_window_and_shows_its_gaps)
{
	struct store *store;
	assert_ok(store_open(
		&(struct store_options){.location = temp_path("store"), .writable = true}, &store));
	for (uint64_t index = 0; index < 12; index++)
		if (index != 8 && index != 9)
			write_window(store, index, index == 4);
	store_close(store);

	char *text = run_ok("env TZ=UTC smolder query --store store --by time");
	expect_contains(text, "in steps of 10 s: usually 0.50 cores");
	expect_contains(text, "14:05:40      2.00  ################  ");
	expect_contains(text, "  +1.50 in Report.build\n");
	expect_contains(text, "14:06:20         -  no window starts here\n14:06:40      0.50 ");
	expect_contains(text, "Worst: 14:05:40\n");
	expect_contains(text, "--from @1769868340 --to @1769868350\n");
	expect_contains(run_ok("smolder query --store store --from @1769868340 --to @1769868350"),
			"75.0%");
	// The second step holds only four windows, and has the same rate.
	expect_contains(run_ok("env TZ=UTC smolder query --store store --by time:1m -X Report.*"),
			"14:06:00      0.50  ################");
}
