// Whatever a target calls its frames and threads, the plain formats must treat the names as mere
// text.
#include "base/escape.h"
#include "format/format.h"
#include "support/folded.h"
#include "support/sketch.h"

static const char hostile[] = "<a&\"b'>;\033[2J\r\n\t\177\xc2\x9b\xff\0x 5";

static struct profile *hostile_profile(const char *event)
{
	struct profile *profile = SKETCH({"main", 10000, NULL, event});
	const char *name =
		profile_string(profile, profile_add_bytes(profile, hostile, sizeof(hostile) - 1));
	struct sample sample = profile->samples.items[0];
	uint32_t frames[] = {
		profile_add_frame_text(profile, &(struct frame_text){name, name, .kind = FRAME_C2}),
		profile_add_frame_text(profile, &(struct frame_text){name, .kind = FRAME_CLASS}),
	};
	sample.stack = profile_add_stack(profile, frames, ARRAY_SIZE(frames));
	const char *const keys[] = {LABEL_THREAD, LABEL_TID, LABEL_PROCESS, LABEL_STATE};
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		sample.labels = profile_set_label(profile, sample.labels, keys[i], name);
	profile_add_sample(profile, sample);
	sample.event = profile_add_event(profile, &(struct event){.name = name});
	profile_add_sample(profile, sample);
	profile_set_property(profile, PROPERTY_PROCESS, name);
	profile_set_property(profile, PROPERTY_JVM, name);
	profile_add_loss(profile, name, 1);
	return profile;
}

static void expect_only_text(const char *out)
{
	expect_contains(out, "<a&\"b'>");
	for (const char *at = out, *end = out + strlen(out); at < end;) {
		size_t length = utf8_char_length(at, end - at);
		const uint8_t *bytes = (const uint8_t *)at;
		bool control = (*bytes < ' ' && *bytes != '\n') || *bytes == 0x7f ||
			       (*bytes == 0xc2 && bytes[1] < 0xa0);
		if (!length || control)
			cr_assert_fail("byte %td of:\n%s", at - out, out);
		at += length;
	}
	// The name's own line break would stand before its tab.
	expect_lacks(out, "\n?");
}

Test(names_as_data, stay_text_on_a_terminal)
{
	const char *const events[] = {"cpu", "wall"}, *const views[] = {"", "-t --pools --sig",
									"--title \033]2;x\a"};
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		CLEANUP(profile_destroy) struct profile *profile = hostile_profile(events[i]);
		for (size_t j = 0; j < ARRAY_SIZE(views); j++)
			expect_only_text(sketch_write(profile, "text", views[j]));
	}
}

Test(names_as_data, stay_text_in_a_diff)
{
	struct profile *before = SKETCH({"main", 1}), *after = hostile_profile("cpu");
	struct view view = {.title = hostile, .threads = true};
	CLEANUP(diff_destroy) struct diff *diff = NULL;
	assert_ok(diff_create(before, after, &view, &(struct diff_options){.after_name = hostile},
			      &diff));
	const struct format *text;
	assert_ok(format_by_name("text", &text));
	CLEANUP(fclose) FILE *out = fopen(temp_path("diff"), "we");
	assert_ok(text->write_diff(diff, &view, out));
	fflush(out);
	expect_only_text(read_text(temp_path("diff")));
}

Test(names_as_data, add_no_frame_or_line_to_collapsed)
{
	CLEANUP(profile_destroy) struct profile *profile = hostile_profile("cpu");
	const char *folded = sketch_write(profile, "collapsed", "-t");
	expect_only_text(folded);
	cr_expect_eq(folded_sum(folded, "*"), 20000);
	cr_expect_eq(folded_sum(folded, "[*];*;*"), 10000);
	cr_expect_eq(folded_sum(folded, "*;*;*;*"), 0);
}
