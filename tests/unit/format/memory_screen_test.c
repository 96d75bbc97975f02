// Tests the first lines of `smolder memory`, on made-up readings.
#include "base/clock.h"
#include "record/memory_report.h"
#include "support/formats.h"
#include "support/sketch.h"

#define MIB 1024 // a sketch counts KiB
#define ROWS(...) \
	(struct sketch_row[]) \
	{ \
		__VA_ARGS__, \
		{ \
			0 \
		} \
	}
#define NOTHING ((struct sketch_row[]){{0}})
#define RSS(stack, mib) \
	{ \
		stack, (mib)*MIB, NULL, "rss" \
	}
#define HELD(stack, mib, count) \
	{ \
		stack, (mib)*MIB, NULL, "retained", .objects = (count) \
	}
#define MAP "[static];shop/Cache.ORDERS;java.util.HashMap_[c]"
#define BUFFER "java.nio.DirectByteBuffer_[c]"

static void add_reading(struct memory_screen *screen, const struct sketch_row *rows, int side)
{
	CLEANUP(profile_destroy)
	struct profile *profile =
		SKETCH(RSS("Java heap;Java heap used", 200), HELD("[class];Class_[c]", 5, 2000));
	for (; rows->stack; rows++)
		sketch_add(profile, *rows);
	memory_readings_extend(&screen->readings, profile);
	if (side < LEVEL_SIDE_COUNT)
		memory_readings_add(&screen->readings, side, profile);
}

// The readings end at a NULL. They are ten seconds apart in all.
static char *screen_of(const struct sketch_row *const *readings)
{
	CLEANUP(memory_report_clear)
	struct memory_screen screen = {7,
				       strdup("Shop"),
				       profile_create(RESOLUTION_NONE),
				       .elapsed_ns = 10 * NS_PER_S,
				       .limit_bytes = 1 << 30,
				       .charged_bytes = 768 << 20,
				       .reclaimable_bytes = 256 << 20};
	for (size_t i = 0; readings[i]; i++)
		add_reading(&screen, readings[i],
			    !readings[i + 1] ? LEVEL_AFTER
			    : i		     ? LEVEL_SIDE_COUNT
					     : LEVEL_BEFORE);
	struct blob text;
	FILE *out = blob_open(&text);
	text_write_memory(&screen, out);
	fclose(out);
	return blob_keep(text).data;
}

#define SCREEN(...) screen_of((const struct sketch_row *[]){__VA_ARGS__, NULL})
#define expect_first_line(line, ...) \
	({ \
		char *screen_ = SCREEN(__VA_ARGS__); \
		cr_expect_str_eq(strsep(&screen_, "\n"), line); \
	})
#define NO_GROWTH "Nothing, apart from garbage, grew by much in 10 s."

Test(memory_screen, names_the_field_below_which_objects_pile_up)
{
	expect_first_line("Grew: the static field shop.Cache.ORDERS, by 20 MiB (2 MiB/s): it holds "
			  "500 more Order",
			  ROWS(HELD(MAP, 1, 101), HELD(MAP ";Order_[c]", 1, 100)),
			  ROWS(HELD(MAP, 2, 601), HELD(MAP ";Order_[c]", 2, 600),
			       HELD(MAP ";Order_[c];Order.receipt;byte[]_[c]", 18, 500)));
	expect_first_line(
		"Grew: the field Service.seen, by 3 MiB (307 KiB/s): it holds 90 more Key", NOTHING,
		ROWS(HELD("[static];App.context;Service_[c];Service.seen;List_[c];Key_[c]", 3,
			  90)));
}

Test(memory_screen, garbage_and_swings_are_no_growth)
{
	expect_first_line(NO_GROWTH, NOTHING,
			  ROWS(RSS("Java heap;Java heap used", 900),
			       RSS("collector structures", 30), RSS("malloc;malloc in use", 12),
			       HELD("[stack];Request_[c]", 10, 500),
			       HELD("[static];Page.last;int[]_[c]", 8, 1)));
	expect_first_line(NO_GROWTH, ROWS(HELD("[static];Queue.in;Job_[c]", 40, 900)),
			  ROWS(HELD("[static];Queue.out;Job_[c]", 40, 900)));
	expect_first_line(NO_GROWTH, ROWS(RSS("malloc;malloc in use", 50)),
			  ROWS(RSS("malloc;malloc free", 50)));
}

Test(memory_screen, a_small_native_growth_counts_only_if_it_is_steady)
{
#define MALLOC(mib) ROWS(RSS("malloc;malloc in use", mib))
	expect_first_line("Grew: malloc in use, by 6 MiB (614 KiB/s)", MALLOC(10), MALLOC(12),
			  MALLOC(13), MALLOC(16));
	expect_first_line(NO_GROWTH, MALLOC(10), MALLOC(16), MALLOC(16), MALLOC(16));
	expect_first_line(NO_GROWTH, MALLOC(10),
			  ROWS(RSS("malloc;malloc in use", 40), RSS("code cache", 2)));
}

Test(memory_screen, direct_buffers_count_only_if_something_holds_them)
{
	struct sketch_row all = {BUFFER, 64, NULL, "heap", .objects = 640};
	expect_first_line(NO_GROWTH, NOTHING, ROWS(RSS("direct buffers", 40), all));
	expect_first_line(
		"Grew: direct buffers, by 40 MiB (4 MiB/s): the static field Net.POOL holds "
		"640 more of them",
		NOTHING,
		ROWS(RSS("direct buffers", 40), all,
		     HELD("[static];Net.POOL;java.util.ArrayList_[c];" BUFFER, 1, 640)));
}

Test(memory_screen, one_reading_names_the_largest_holder_and_the_limit)
{
	const char *screen = SCREEN(ROWS(HELD("[thread-local];Audit.TRAIL;Entry_[c]", 90, 70),
					 RSS("malloc;malloc in use", 50)));
	expect_contains(screen,
			"Largest: the thread-local Audit.TRAIL, with 90 MiB: it holds 70 Entry\n"
			"Also: malloc in use, with 50 MiB\n");
	expect_contains(
		screen,
		"uses 512 MiB of a limit of 1 GiB (50%), not counting 256 MiB of cached files");
	expect_contains(SCREEN(NOTHING), "Nothing stands out.");
}

Test(memory_screen, says_that_live_needs_a_collection)
{
	expect_contains(SCREEN(ROWS(HELD(MAP, 1, 101)), ROWS(HELD(MAP, 21, 601))),
			"`smolder -e live -d 30 7` shows who allocates the objects that stay.\n"
			"  It needs a garbage collection in that time. `jcmd 7 GC.run` forces");
}
