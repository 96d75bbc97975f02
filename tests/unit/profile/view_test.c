// Tests every view option, as the command line spells it, through the format `collapsed`.
#include "profile/view/view.h"

#include "support/folded.h"
#include "support/sketch.h"

#define PROFILE CLEANUP(profile_destroy) struct profile *profile
#define expect_folded(options, expected) \
	cr_expect_str_eq(sketch_write(profile, "collapsed", options), expected, "with '%s':\n%s", \
			 options, sketch_write(profile, "collapsed", options))

Test(view, spells_names)
{
	PROFILE = SKETCH({"a/App.run()V#7_[0];a/Cart.add(I)V#9_[1];a/Cart.sum()J;a/Tax.of_[i];"
			  "os/read;vfs_read_[k];a.Item_[c]",
			  1});
	expect_folded("",
		      "a/App.run;a/Cart.add;a/Cart.sum;a/Tax.of;os/read;vfs_read_[k];a.Item 1\n");
	expect_folded("-s", "App.run;Cart.add;Cart.sum;Tax.of;os/read;vfs_read_[k];Item 1\n");
	expect_folded("--dot",
		      "a.App.run;a.Cart.add;a.Cart.sum;a.Tax.of;os/read;vfs_read_[k];a.Item 1\n");
	expect_folded("-s --sig",
		      "App.run()V;Cart.add(I)V;Cart.sum()J;Tax.of;os/read;vfs_read_[k];Item 1\n");
	expect_folded("-s --lines",
		      "App.run:7;Cart.add:9;Cart.sum;Tax.of;os/read;vfs_read_[k];Item 1\n");
	expect_folded("-s --ann", "App.run_[0];Cart.add_[1];Cart.sum_[j];Tax.of_[i];os/"
				  "read;vfs_read_[k];Item_[i] 1\n");
}

Test(view, tiers_lines_and_overloads_merge_unless_asked_for)
{
	PROFILE = SKETCH({"A.f(I)V#1_[0]", 1}, {"A.f(I)V#2", 2}, {"A.f()V#2", 4});
	expect_folded("", "A.f 7\n");
	expect_folded("--ann", "A.f_[0] 1\nA.f_[j] 6\n");
	expect_folded("--lines", "A.f:1 1\nA.f:2 6\n");
	expect_folded("--sig", "A.f()V 4\nA.f(I)V 3\n");
}

Test(view, groups_by_thread_and_pool_also_in_reverse)
{
	PROFILE = SKETCH({"a;b", 1, "thread=exec-1,tid=11"}, {"a;b", 2, "thread=exec-2,tid=12"});
	expect_folded("-t", "[exec-1 tid=11];a;b 1\n[exec-2 tid=12];a;b 2\n");
	expect_folded("--pools", "[exec-N];a;b 3\n");
	expect_folded("--reverse", "b;a 3\n");
	expect_folded("--reverse --pools --threads --classify",
		      "[native];[exec-N];[exec-1 tid=11];b;a 1\n[native];[exec-N];[exec-2 "
		      "tid=12];b;a 2\n");
}

Test(view, the_process_comes_first_when_there_are_several)
{
	PROFILE = SKETCH({"a", 1, "process=shop,pid=1,thread=main,tid=1"},
			 {"a", 2, "process=db,pid=2,thread=main,tid=2"});
	expect_folded("", "db;a 2\nshop;a 1\n");
	expect_folded("-t", "db;[main tid=2];a 2\nshop;[main tid=1];a 1\n");
}

Test(view, java_only_folds_into_the_caller_or_the_category)
{
	PROFILE = SKETCH({"start_thread;call_stub_[s];A.read;read;vfs_read_[k]", 1}, {"A.read", 2},
			 {"start_thread;[libjvm.so]", 4, "thread=GC Thread#0"},
			 {"[truncated];A.deep;memcpy", 8});
	expect_folded("--java-only", "A.read 3\n[gc] 4\n[truncated];A.deep 8\n");
}

Test(view, patterns_match_whole_names_in_any_spelling)
{
	PROFILE = SKETCH({"main;a/Cart.add", 1}, {"main;a/Cart.addAll", 2},
			 {"main;a/Tax.of;schedule_[k]", 4});
	expect_folded("-I Cart.add", "");
	expect_folded("-I *Cart.add", "main;a/Cart.add 1\n");
	expect_folded("-I a.Cart.add", "main;a/Cart.add 1\n");
	expect_folded("-s -I Cart.add", "main;Cart.add 1\n");
	expect_folded("-I *.add -I *.addAll", "main;a/Cart.add 1\nmain;a/Cart.addAll 2\n");
	expect_folded("-I main -X *All -X *_[k]", "main;a/Cart.add 1\n");
}

Test(view, conditions_on_labels_must_all_hold)
{
	PROFILE = SKETCH({"a", 1, "thread=exec-1,tid=11,pid=5"},
			 {"b", 2, "thread=exec-2,tid=12,pid=5"}, {"c", 4});
	expect_folded("--where tid=11", "a 1\n");
	expect_folded("--where tid!=11", "b 2\nc 4\n");
	expect_folded("--where thread=~c-[2-9]$", "b 2\n");
	expect_folded("--where pool=exec-N", "a 1\nb 2\n");
	expect_folded("--where pid=5 --where thread!=exec-1", "b 2\n");
}

Test(view, selects_states)
{
	PROFILE = SKETCH({"a", 1, "state=park", "wall"}, {"b", 2, "state=net", "wall"},
			 {"c", 4, "state=running", "wall"});
	expect_folded("--state park,running", "a 1000000\nc 4000000\n");
	expect_folded("--where state=net", "b 2000000\n");
}

Test(view, total_gives_nanoseconds_and_shares_follow_the_periods)
{
	PROFILE = SKETCH({"a", 3}, {"b", 3});
	expect_folded("--total", "a 30000000\nb 30000000\n");
	profile->samples.items[1].weight *= 2;
	expect_folded("", "a 2\nb 4\n");
}

Test(view, selects_by_time_in_each_spelling)
{
	setenv("TZ", "UTC-1", 1);
	PROFILE = SKETCH({"a", 1, .at_ms = 0}, {"b", 1, .at_ms = 3000}, {"c", 1, .at_ms = 7000});
	const char *const ranges[] = {
		"--from +3s --to +7s",
		"--from -7s --to -3s",
		"--from 15:05:03 --to 15:05:07",
		"--from 2026-01-31T14:05:00.5Z --to 2026-01-31T09:05:07-05:00",
		format("--from @%d --to @%d", SKETCH_START_S + 3, SKETCH_START_S + 7),
	};
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		expect_folded(ranges[i], "b 1\n");
	expect_folded("--from 15:05", "a 1\nb 1\nc 1\n");
}

Test(view, a_wait_is_cut_at_the_edges_of_the_range)
{
	PROFILE = SKETCH({"a", 6000, NULL, "wall", 1000});
	expect_folded("--from +2s --to +3s", "a 1000000000\n");
	expect_folded("--from +5s", "a 2000000000\n");
	expect_folded("--from +7s", "");
}

Test(view, idle_time_is_hidden_in_pictures_and_kept_in_data)
{
	PROFILE = SKETCH({"Pool.take", 900, "state=park,idle=true", "wall"},
			 {"Db.read", 100, "state=net", "wall"});
	expect_folded("", "Db.read 100000000\nPool.take 900000000\n");
	const char *const formats[] = {"text", "svg"};
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		expect_lacks(sketch_write(profile, formats[i], ""), "Pool.take");
		expect_contains(sketch_write(profile, formats[i], ""), "900 ms");
		expect_contains(sketch_write(profile, formats[i], "--idle"), "Pool.take");
		expect_contains(sketch_write(profile, formats[i], "--busy-frame Pool.*"),
				"Pool.take");
		expect_lacks(sketch_write(profile, formats[i], "--idle-frame Db.read"), "Db.read");
		expect_contains(
			sketch_write(profile, formats[i], "--idle-frame * --busy-frame Db.*"),
			"Db.read");
	}
}

Test(view, running_is_never_idle)
{
	PROFILE = SKETCH({"Loop.poll", 100, "state=running", "wall"});
	expect_contains(sketch_write(profile, "text", "--idle-frame Loop.poll"), "Loop.poll");
}

Test(view, title_minwidth_and_inverted_change_the_drawing)
{
	PROFILE = SKETCH({"main;wide", 995}, {"main;narrow", 5});
	expect_contains(sketch_write(profile, "text", "--title Friday"), "Friday, 10 s\n");
	expect_contains(sketch_write(profile, "svg", "--title Friday"), ">Friday<");
	expect_contains(sketch_write(profile, "text", ""), "0.5%  narrow");
	expect_lacks(sketch_write(profile, "text", "--minwidth 1"), "0.5%   0.5%  narrow");
	expect_contains(sketch_write(profile, "svg", ""), "narrow");
	expect_lacks(sketch_write(profile, "svg", "--minwidth 1"), "narrow");
	cr_expect_str_neq(sketch_write(profile, "svg", "--inverted"),
			  sketch_write(profile, "svg", ""));
}

Test(view, bad_values_are_usage_errors_with_a_remedy)
{
	const char *const cases[][2] = {
		{"--from 30", "+30s"},
		{"--to 25:00", "14:05"},
		{"--from 2026-02-30", "not a time"},
		{"--where tid", "KEY="},
		{"--where a=~(", "--where"},
		{"--state busy", "runnable"},
		{"--minwidth x", "0 to"},
		{"--minwidth 101", "0 to 100"},
		{"--title", "needs a value"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(view_clear) struct view view = {0};
		struct error *err = sketch_parse_view(cases[i][0], &view);
		cr_expect(err && err->usage, "%s", cases[i][0]);
		expect_error(err, cases[i][1]);
	}
}

Test(view, a_range_outside_the_profile_or_without_times_is_an_error)
{
	PROFILE = SKETCH({"a", 1});
	struct profile *viewed;
	expect_error(view_apply(&(struct view){.from = "+1m"}, profile, &viewed), "after the end");
	expect_error(view_apply(&(struct view){.from = "+2s", .to = "+1s"}, profile, &viewed),
		     "not before");
	profile->samples.items[0].time_ns = 0;
	expect_error(view_apply(&(struct view){.from = "+1s"}, profile, &viewed), "have none");
}

Test(view, grouping_and_spelling_keep_every_sample)
{
	const char *const frames[] = {"a/A.f(I)V#3",  "b/A.f_[0]", "B.g_[i]",	 "read",
				      "schedule_[k]", "stub_[s]",  "[libjvm.so]"};
	const char *const options[] = {"-t", "--pools", "--classify", "--java-only", "--reverse",
				       "-s", "--dot",	"--sig",      "--lines",     "--ann"};
	uint64_t seed = 1;
	for (int round = 0; round < 200; round++) {
		PROFILE = sketch_create(NULL, 0);
		uint64_t total = 0;
		for (int i = 0; i < 20; i++) {
			const char *stack = "root";
			for (uint64_t depth = random_below(&seed, 5); depth--;)
				stack = format("%s;%s", stack,
					       frames[random_below(&seed, ARRAY_SIZE(frames))]);
			sketch_add(profile,
				   (struct sketch_row){stack, i + 1,
						       format("thread=w-%d,tid=%d", i % 3, i % 3)});
			total += i + 1;
		}
		const char *line = "--idle";
		for (size_t i = 0; i < ARRAY_SIZE(options); i++)
			line = random_below(&seed, 2) ? format("%s %s", line, options[i]) : line;
		cr_assert_eq(folded_sum(sketch_write(profile, "collapsed", line), "*"), total, "%s",
			     line);
	}
}
