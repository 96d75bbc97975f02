// Tests the texts that other tools' scripts read, and the view options that go with them.
#include "support/formats.h"
#include "support/sketch.h"

static struct profile *shop(void)
{
	return SKETCH({"main;a/Shop.pay;a/Card.check", 5}, {"main;a/Shop.pay_[0];a/Card.check", 1},
		      {"main;a/Card.check", 1}, {"main;write;vfs_write_[k]", 3});
}

#define HEADER "--- Execution profile ---\nTotal samples       : 10\n\n"
#define TABLE \
	"          ns  percent  samples  top\n" \
	"  ----------  -------  -------  ---\n" \
	"    70000000   70.00%        7  a.Card.check\n"
#define FIRST_STACK \
	"--- 60000000 ns (60.00%), 6 samples\n" \
	"  [ 0] a.Card.check\n  [ 1] a.Shop.pay\n  [ 2] main\n\n"

Test(other_texts, have_the_layout_of_async_profiler)
{
	cr_expect_str_eq(sketch_write(shop(), "summary", ""), HEADER);
	cr_expect_str_eq(sketch_write(shop(), "flat", ""),
			 HEADER TABLE "    30000000   30.00%        3  vfs_write_[k]\n");
	cr_expect_str_eq(sketch_write(shop(), "traces", "--top-stacks 1 --top-methods 1"),
			 HEADER FIRST_STACK TABLE);
	expect_contains(sketch_write(shop(), "traces", ""), "(10.00%), 1 sample\n");
}

Test(other_texts, the_limits_also_hold_for_text)
{
	const char *text = sketch_write(shop(), "text", "--top-stacks 1 --top-methods 1");
	expect_contains(text, "Card.check");
	expect_lacks(text, "vfs_write");
}

Test(other_texts, script_is_read_back_with_its_stacks_threads_and_periods)
{
	struct profile *profile =
		SKETCH({"main;write;vfs_write_[k]", 3, "thread=worker 2,pid=7,tid=9", .at_ms = 20},
		       {"main;a/Shop.pay", 5, "thread=main,pid=7,tid=8", .at_ms = 10});
	struct blob script = blob_export(profile, "script", NULL);
	cr_expect_eq(strstr(script.data, "main 7/8 1769868300.010000: "), script.data, "%s",
		     script.data);
	struct view view = {.threads = true, .total = true};
	cr_expect_str_eq(blob_export(blob_import(script), "collapsed", &view).data,
			 blob_export(profile, "collapsed", &view).data);
}

Test(other_texts, heatmap_is_the_page_with_its_heat_map_open)
{
	expect_contains(sketch_write(shop(), "heatmap", ""), " data-heat=\"1\">");
	expect_lacks(sketch_write(shop(), "html", ""), " data-heat=\"1\">");
}

Test(other_texts, skip_keeps_every_sample)
{
	cr_expect_str_eq(sketch_write(shop(), "collapsed", "--skip 2"),
			 "[skipped] 1\na/Card.check 6\nvfs_write_[k] 3\n");
}

Test(other_texts, lib_names_the_library_of_native_frames_only)
{
	struct view view = {.libraries = true};
	struct frame_text frame = {.name = "read", .library = "libc.so.6"};
	cr_expect_str_eq(view_spell(&view, &frame), "libc.so.6`read");
	frame.name = "[libc.so.6]";
	cr_expect_str_eq(view_spell(&view, &frame), "[libc.so.6]");
	frame = (struct frame_text){.name = "A.b", .library = "libjvm.so", .kind = FRAME_C2};
	cr_expect_str_eq(view_spell(&view, &frame), "A.b");
}
