#include "format/format.h"
#include "format/jfr/encoding.h"
#include "support/formats.h"

#include <inttypes.h>

static char *collapse(uint64_t seed, const char *event, const struct view *view)
{
	struct profile *profile = random_rich_profile(seed);
	assert_ok(import_select_events(profile, event));
	return blob_export(profile, "collapsed", view).data;
}

Test(jfr, a_round_trip_keeps_events_stacks_threads_and_times)
{
	static const char *const events[] = {"cpu",	     "wall",  "offcpu",
					     "cache-misses", "alloc", "lock"};
	static const struct view views[] = {
		{.threads = true, .lines = true, .annotate = true},
		{.total = true, .from = "+10s", .to = "-5s"},
	};
	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct blob file = blob_export(random_rich_profile(seed), "jfr", NULL);
		const struct view *view = &views[seed % ARRAY_SIZE(views)];
		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			cr_assert_str_eq(collapsed_of_event(file, events[i], view),
					 collapse(seed, events[i], view),
					 "%s, seed %" PRIu64 ":\n%.2000s", events[i], seed,
					 collapsed_of_event(file, events[i], view));
		struct view parked = {.states = "park"};
		cr_expect_str_eq(collapsed_of_event(file, "lock", &parked),
				 collapse(seed, "lock", &parked));
	}
}

// Unless times are exact, the reader counts equal events together.
Test(jfr, every_resolution_gives_the_same_samples)
{
	static const uint64_t resolutions_ns[] = {RESOLUTION_NONE, 2, 1000000000};
	struct view view = {.threads = true, .lines = true, .total = true};
	for (uint64_t seed = 1; seed <= 9; seed++) {
		struct blob file =
			blob_join(blob_export(random_rich_profile(seed), "jfr", NULL),
				  blob_export(random_rich_profile(seed + 1), "jfr", NULL));
		CLEANUP(profile_destroy)
		struct profile *profile = profile_create(resolutions_ns[seed % 3]);
		assert_ok(import_memory("input", file.data, file.size, NULL, profile));
		cr_expect_str_eq(blob_export(profile, "collapsed", &view).data,
				 collapsed_of_event(file, "cpu", &view));
	}
}

Test(jfr, numbers_of_every_length_are_read_and_skipped)
{
	uint64_t seed = 1, numbers[2000];
	CLEANUP(vec_free) struct byte_vec bytes = {0};
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		numbers[i] = random_next(&seed) >> random_below(&seed, 9) * 7;
		jfr_put_number(&bytes, numbers[i]);
	}
	struct reader reader = reader_over(bytes.items, bytes.count);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		size_t skipped = random_below(&seed, MIN(12, ARRAY_SIZE(numbers) - i));
		jfr_skip_numbers(&reader, skipped);
		i += skipped;
		cr_assert_eq(jfr_number(&reader), numbers[i]);
	}
	cr_expect(!reader.failed && !reader_left(&reader));
}

Test(jfr, more_stacks_than_a_batch_or_the_table_of_alike_events_holds)
{
	struct blob text;
	FILE *out = blob_open(&text);
	for (int i = 0; i < 3000; i++)
		fprintf(out, "%smain;f%04d %d\n", i < 1500 ? "[truncated];" : "", i, 1 + i % 3);
	fclose(out);
	struct blob file = blob_export(blob_import(blob_keep(text)), "jfr", NULL);
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	assert_ok(import_memory("input", file.data, file.size, NULL, profile));
	cr_expect_str_eq(collapsed_of(profile), text.data);
}

Test(jfr, chunks_add_up)
{
	struct blob first = blob_export(blob_import(blob_of("a;b 2\n")), "jfr", NULL);
	struct blob second = blob_export(blob_import(blob_of("c 1\na;b 3\n")), "jfr", NULL);
	cr_expect_str_eq(collapsed_of(blob_import(blob_gzip(blob_join(first, second)))),
			 "a;b 5\nc 1\n");
}

// Never regenerate this file, because it stands for the files that people have saved.
Test(jfr, version_1_still_opens)
{
	struct blob file = blob_load("unit/format/recording-1.jfr");
	struct view view = {.threads = true, .total = true};
	expect_contains(collapsed_of_event(file, "cpu", &view), "[java tid=4100];main 10000000\n");
	cr_expect_str_eq(collapsed_of_event(file, "page-faults", &view),
			 "[java tid=4100];main;std::vector<int>::operator[] 77\n");

	static const char setting[] = "\3\7smolder\3\0011";
	char *found = memmem(file.data, file.size, setting, strlen(setting));
	cr_assert_not_null(found);
	found[strlen(setting) - 1] = '3';
	struct profile *profile;
	expect_error(blob_try_import(file, &profile), "upgrade Smolder");
}

Test(jfr, counts_too_large_to_write_out_are_refused)
{
	extern const struct format jfr_format;
	struct profile *profile = blob_import(blob_of("a;b 900000000000\n"));
	expect_error(format_write(&jfr_format, profile, &(struct view){0}, stdout), "write pprof");
}
