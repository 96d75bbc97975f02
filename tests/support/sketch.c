#include "support/sketch.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/output.h"

static enum frame_kind take_kind(char *name)
{
	static const struct {
		const char *suffix;
		enum frame_kind kind;
	} suffixes[] = {
		{"_[0]", FRAME_INTERPRETED}, {"_[1]", FRAME_C1},   {"_[i]", FRAME_INLINED},
		{"_[k]", FRAME_KERNEL},	     {"_[s]", FRAME_STUB}, {"_[c]", FRAME_CLASS},
	};
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (text_ends_with(name, suffixes[i].suffix)) {
			name[strlen(name) - strlen(suffixes[i].suffix)] = '\0';
			return suffixes[i].kind;
		}
	}
	if (*name != '[')
		return strchr(name, '.') ? FRAME_C2 : FRAME_NATIVE;
	return text_starts_with(name, "[lib") || text_equals(name, MARKER_UNKNOWN) ? FRAME_NATIVE
										   : FRAME_MARKER;
}

uint32_t sketch_stack(struct profile *profile, const char *stack)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	for (char *rest = format("%s", stack), *name; *stack && (name = strsep(&rest, ";"));) {
		struct frame_text frame = {.name = name, .kind = take_kind(name)};
		strsep(&name, "#");
		frame.line = name ? strtoul(name, NULL, 10) : 0;
		char *signature = strchr(frame.name, '(');
		if (signature) {
			frame.signature = format("%s", signature);
			*signature = '\0';
		}
		VEC_PUSH(&frames, profile_add_frame_text(profile, &frame));
	}
	return profile_add_stack(profile, frames.items, frames.count);
}

void sketch_add(struct profile *profile, struct sketch_row row)
{
	struct event event = {row.event ?: "cpu", UNIT_NANOSECONDS, 10 * NS_PER_MS};
	event.weighted =
		text_matches_any(event.name, (const char *[]){"wall", "offcpu", "lock", NULL});
	const struct event_descriptor *named = event_descriptor_named(event.name);
	bool is_level = named->kind == EVENT_KIND_LEVEL;
	if (is_level)
		event = event_from_descriptor(named);
	struct sample sample = {
		.time_ns = profile->start_ns + row.at_ms * NS_PER_MS,
		.count = event.weighted ? 1 : row.amount,
		.weight = row.amount * (event.weighted ? NS_PER_MS : event.period),
		.event = profile_add_event(profile, &event),
		.stack = sketch_stack(profile, row.stack),
	};
	if (is_level) {
		sample.count = row.objects ?: 1;
		sample.weight = row.amount << 10;
	}
	for (char *rest = row.labels ? format("%s", row.labels) : NULL, *value;
	     (value = strsep(&rest, ","));) {
		const char *key = strsep(&value, "=");
		sample.labels = profile_set_label(profile, sample.labels, key, value);
	}
	profile_add_sample(profile, sample);
}

struct profile *sketch_create(const struct sketch_row *rows, size_t count)
{
	struct profile *profile = profile_create(RESOLUTION_EXACT);
	profile->start_ns = SKETCH_START_S * NS_PER_S;
	profile->end_ns = profile->start_ns + 10 * NS_PER_S;
	for (size_t i = 0; i < count; i++)
		sketch_add(profile, rows[i]);
	return profile;
}

struct error *sketch_parse_view(const char *options, struct view *view)
{
	CLEANUP(vec_free) VEC(char *) words = {0};
	for (char *rest = format("%s", options), *word; *options && (word = strsep(&rest, " "));)
		VEC_PUSH(&words, word);
	VEC_PUSH(&words, NULL);
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err =
		options_parse((const struct option_group *[]){&view_options, NULL},
			      (void *[]){view}, (int)words.count - 1, words.items, &arguments);
	cr_assert_eq(arguments.operands.count, 0);
	return err;
}

char *sketch_write(const struct profile *profile, const char *format_name, const char *options)
{
	CLEANUP(view_clear) struct view view = {0};
	const struct format *chosen;
	assert_ok(sketch_parse_view(options, &view));
	assert_ok(format_by_name(format_name, &chosen));
	CLEANUP(free) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	assert_ok(format_write(chosen, profile, &view, out));
	fclose(out);
	return format("%s", text);
}
