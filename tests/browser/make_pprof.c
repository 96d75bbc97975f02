// Turns a table on standard input into pprof, so that the browser tests can say exactly what a
// profile holds. It covers 10 s. The columns are separated by tabs:
//   EVENT  START_MS  COUNT  WEIGHT_MS  KEY=VALUE,...  NAME|KIND;...
#include "base/clock.h"
#include "base/text.h"
#include "format/pprof.h"

#define START_NS (1700000000 * NS_PER_S)

static uint32_t parse_labels(struct profile *profile, char *text)
{
	uint32_t labels = 0;
	for (char *value; (value = strsep(&text, ","));) {
		const char *key = strsep(&value, "=");
		labels = profile_set_label(profile, labels, key, value);
	}
	return labels;
}

static uint32_t parse_stack(struct profile *profile, char *text)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	for (char *kind; (kind = strsep(&text, ";"));) {
		struct frame_text frame = {.name = strsep(&kind, "|")};
		frame.kind = kind ? frame_kind_from_name(kind) : FRAME_C2;
		VEC_PUSH(&frames, profile_add_frame_text(profile, &frame));
	}
	return profile_add_stack(profile, frames.items, frames.count);
}

static uint64_t next_number(char **line)
{
	return strtoull(strsep(line, "\t"), NULL, 10);
}

static void add_line(struct profile *profile, char *line)
{
	struct event event = {.name = strsep(&line, "\t"), .unit = UNIT_NANOSECONDS};
	event.period = 10 * NS_PER_MS;
	event.weighted = !text_equals(event.name, "cpu");
	struct sample sample = {.event = profile_add_event(profile, &event)};
	sample.time_ns = START_NS + next_number(&line) * NS_PER_MS;
	sample.count = next_number(&line);
	sample.weight = next_number(&line) * NS_PER_MS;
	sample.labels = parse_labels(profile, strsep(&line, "\t"));
	sample.stack = parse_stack(profile, strsep(&line, "\n"));
	profile_add_sample(profile, sample);
}

int main(void)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_EXACT);
	profile->start_ns = START_NS;
	profile->end_ns = START_NS + 10 * NS_PER_S;
	profile_set_property(profile, PROPERTY_PROCESS, "Shop");
	profile_set_property(profile, PROPERTY_JVM, "OpenJDK 17");

	CLEANUP(free) char *line = NULL;
	for (size_t size = 0; getline(&line, &size, stdin) > 0;)
		add_line(profile, line);

	CLEANUP(vec_free) struct byte_vec message = {0};
	pprof_encode(profile, &message);
	return fwrite(message.items, 1, message.count, stdout) != message.count;
}
