#include "profile/model/copy.h"
#include "support/check.h"

static void add(struct profile *profile, const char *name, uint64_t time_ns)
{
	uint32_t frame = profile_add_marker(profile, name);
	struct sample sample = {.time_ns = time_ns, .count = 1, .weight = 10};
	sample.event = profile_add_event(profile, &(struct event){.name = "cpu"});
	sample.stack = profile_add_stack(profile, &frame, 1);
	sample.labels = profile_set_label(profile, 0, LABEL_THREAD, "main");
	profile_add_sample(profile, sample);
}

Test(profile, resolution_decides_which_samples_merge)
{
	const uint64_t resolutions[] = {RESOLUTION_NONE, 100, RESOLUTION_EXACT};
	for (size_t i = 0; i < ARRAY_SIZE(resolutions); i++) {
		CLEANUP(profile_destroy) struct profile *profile = profile_create(resolutions[i]);
		add(profile, "a", 110);
		add(profile, "a", 190);
		add(profile, "a", 210);
		cr_expect_eq(profile->samples.count, i + 1);
	}
}

Test(profile, a_sample_that_was_changed_or_dropped_takes_in_no_other)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	add(profile, "a", 0);
	add(profile, "b", 0);
	profile->samples.items[0].labels = 0;
	profile->samples.count = 1;
	add(profile, "b", 0);
	add(profile, "a", 0);
	add(profile, "a", 0);
	cr_assert_eq(profile->samples.count, 3);
	for (size_t i = 0; i < 3; i++)
		cr_expect_eq(profile->samples.items[i].count, i == 2 ? 2 : 1);
}

Test(profile, broken_text_is_repaired)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	uint32_t id = profile_add_bytes(profile, "a\0\xff\xc3\xa9", 5);
	cr_expect_str_eq(profile_string(profile, id), "a\ufffd\ufffd\u00e9");
}

Test(profile, a_bad_byte_is_found_at_every_place_of_a_long_text)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	const char *good = "java/util/HashMap.get";
	for (int at = 0; good[at]; at++) {
		for (size_t i = 0; i < 3; i++) {
			char *text = format("%s", good);
			text[at] = "\0\x80\xff"[i];
			cr_expect_str_eq(profile_string(profile, profile_add_bytes(profile, text,
										   strlen(good))),
					 format("%.*s\ufffd%s", at, good, good + at + 1));
		}
	}
}

Test(profile, merging_translates_ids)
{
	CLEANUP(profile_destroy) struct profile *to = profile_create(RESOLUTION_NONE);
	CLEANUP(profile_destroy) struct profile *from = profile_create(RESOLUTION_NONE);
	add(to, "a", 0);
	add(from, "b", 0);
	add(from, "a", 0);
	profile_merge(to, from);
	cr_assert_eq(to->samples.count, 2);
	cr_expect_eq(to->samples.items[0].weight, 20);
	struct stack stack = profile_stack(to, to->samples.items[1].stack);
	cr_expect_str_eq(profile_frame_name(to, stack.frames[0]), "b");
	cr_expect_str_eq(profile_label(to, to->samples.items[1].labels, LABEL_THREAD), "main");
}
