#include "profile/analysis/diff.h"

#include "format/text/sections.h"
#include "support/formats.h"
#include "support/sketch.h"

// Takes ownership of both profiles.
static struct diff *compare(struct profile *before, struct profile *after)
{
	struct diff *diff = NULL;
	assert_ok(diff_create(before, after, &(struct view){0}, &(struct diff_options){0}, &diff));
	return diff;
}

// Returns the methods that --fail-above 5 names.
static const char *regressions(struct profile *before, struct profile *after)
{
	CLEANUP(diff_destroy) struct diff *diff = compare(before, after);
	CLEANUP(vec_free) struct u32_vec methods = {0};
	diff_find_regressions(diff, 5, &methods);
	const char *names = "";
	VEC_FOREACH(method, &methods)
		names = format(
			"%s%s ", names,
			profile_frame_name(diff->profile,
					   diff->after.totals->methods.items[*method].frame));
	return names;
}

Test(diff_gate, names_the_deepest_method_that_grew)
{
	cr_expect_str_eq(regressions(SKETCH({"main;a;b;spin", 2000}, {"main;c;spin", 8000}),
				     SKETCH({"main;a;b;spin", 3000}, {"main;c;spin", 7000})),
			 "b ");
	// Neither callee grew enough by itself.
	cr_expect_str_eq(regressions(SKETCH({"a;b", 1000}, {"a;c", 1000}, {"d", 8000}),
				     SKETCH({"a;b", 1400}, {"a;c", 1400}, {"d", 7200})),
			 "a ");
	cr_expect_str_eq(
		regressions(SKETCH({"old", 1000}), SKETCH({"old", 700}, {"x", 100}, {"y", 200})),
		"y x ");
}

Test(diff_gate, needs_more_than_the_points_and_more_than_noise)
{
	cr_expect_str_eq(
		regressions(SKETCH({"a", 20000}, {"b", 80000}), SKETCH({"a", 25000}, {"b", 75000})),
		"");
	cr_expect_str_eq(regressions(SKETCH({"a", 20}, {"b", 80}), SKETCH({"a", 30}, {"b", 70})),
			 "");
	cr_expect_str_eq(
		regressions(SKETCH({"a", 200}, {"b", 800}), SKETCH({"a", 2000}, {"b", 8000})), "");
}

Test(diff_gate, ignores_idle_time_and_markers)
{
	cr_expect_str_eq(
		regressions(SKETCH({"a", 9000, NULL, "wall"}),
			    SKETCH({"a", 9000, NULL, "wall"}, {"rest", 9000, "idle=true", "wall"})),
		"");
	cr_expect_str_eq(regressions(SKETCH({"main;a", 1000}),
				     SKETCH({"main;a", 500}, {"[truncated];a", 500})),
			 "");
}

// Draws samples from ten methods with 10% each, except that the first takes `extra` points from the
// others.
static struct profile *draw_samples(uint64_t *seed, unsigned count, unsigned extra)
{
	uint64_t counts[10] = {0};
	while (count--)
		counts[random_below(seed, 100) < 10 + extra ? 0 : 1 + random_below(seed, 9)]++;
	struct profile *profile = sketch_create(NULL, 0);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		sketch_add(profile, (struct sketch_row){format("main;m%zu;spin", i), counts[i]});
	return profile;
}

Test(diff_gate, chance_trips_it_less_than_once_in_a_hundred_and_ten_points_always)
{
	uint64_t seed = 1;
	unsigned false_alarms = 0;
	for (int pair = 0; pair < 1000; pair++) {
		struct profile *before = draw_samples(&seed, 200, 0);
		false_alarms += *regressions(before, draw_samples(&seed, 200, 0)) != '\0';
	}
	cr_expect_leq(false_alarms, 10);
	for (int pair = 0; pair < 100; pair++) {
		struct profile *before = draw_samples(&seed, 3000, 0);
		cr_expect_str_eq(regressions(before, draw_samples(&seed, 3000, 10)), "m0 ");
	}
}

// In each of `ticks` moments, one of ten methods is sampled with a chance of 1 in 10.
static struct profile *draw_values(uint64_t *seed, unsigned ticks)
{
	unsigned count = 0;
	while (ticks--)
		count += !random_below(seed, 10);
	return draw_samples(seed, count, 0);
}

static bool values_trip(struct profile *before, struct profile *after)
{
	CLEANUP(diff_destroy) struct diff *diff = NULL;
	assert_ok(diff_create(before, after, &(struct view){0},
			      &(struct diff_options){.absolute = true}, &diff));
	CLEANUP(vec_free) struct u32_vec methods = {0};
	diff_find_regressions(diff, 5, &methods);
	return methods.count || diff_total_regressed(diff, 5);
}

Test(diff_gate, chance_seldom_trips_it_by_values_and_an_even_slowdown_always)
{
	uint64_t seed = 1;
	unsigned false_alarms = 0;
	for (int pair = 0; pair < 1000; pair++) {
		struct profile *before = draw_values(&seed, 2000);
		false_alarms += values_trip(before, draw_values(&seed, 2000));
	}
	cr_expect_leq(false_alarms, 10);
	for (int pair = 0; pair < 20; pair++) {
		struct profile *before = draw_values(&seed, 40000);
		cr_expect(values_trip(before, draw_values(&seed, 48000)));
	}
}

Test(diff, warns_of_unlike_profiles)
{
	CLEANUP(diff_destroy)
	struct diff *events = compare(SKETCH({"a", 1}), SKETCH({"a", 1, NULL, "wall"}));
	cr_assert_eq(events->profile->warnings.count, 1);
	expect_contains(events->profile->warnings.items[0], "different events");
	CLEANUP(diff_destroy)
	struct diff *frames = compare(SKETCH({"A.f", 1}), SKETCH({"A.f;read", 1}));
	cr_assert_eq(frames->profile->warnings.count, 1);
	expect_contains(frames->profile->warnings.items[0], "--java-only");
}

Test(diff, picks_the_event_that_both_hold)
{
	CLEANUP(diff_destroy)
	struct diff *diff =
		compare(SKETCH({"a", 1, NULL, "wall"}), SKETCH({"a", 1}, {"a", 1, NULL, "wall"}));
	cr_expect_str_eq(diff->after.event_name, "wall");
	cr_expect_eq(diff->profile->warnings.count, 0);
}

Test(diff_text, a_change_that_rounds_to_nothing_is_not_marked_as_noise)
{
	CLEANUP(diff_destroy)
	struct diff *diff = compare(SKETCH({"a", 1000}, {"a;b", 4000}, {"c", 5000}),
				    SKETCH({"a", 3001}, {"a;b", 2000}, {"c", 4999}));
	struct blob text;
	FILE *out = blob_open(&text);
	assert_ok(text_write_diff(diff, &(struct view){0}, out));
	fclose(out);
	expect_contains(blob_keep(text).data, "  50.0%   50.0%       -    +20.0  a\n");
}
