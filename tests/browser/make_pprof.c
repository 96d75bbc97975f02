// Turns a table on standard input into pprof, so that the browser tests can say exactly what a
// profile holds. It covers at least 10 s. The columns are separated by tabs:
//   EVENT  START_MS  COUNT  WEIGHT_MS  KEY=VALUE,...  NAME|KIND|LINE|FILE;...
// FILE is the source file of a frame with a line, and else its library.
// The EVENT `request` adds a request instead, with its flags as COUNT and no stack. `pause` adds a
// pause, with the milliseconds to reach it as COUNT and its cause in place of the stack. `window`
// sets the profile's start and length.
#include "base/clock.h"
#include "base/text.h"
#include "format/pprof.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

#define START_NS (1700000000 * NS_PER_S)

static void parse_labels(struct profile *profile, char *text, struct sample *sample)
{
	for (char *value; (value = strsep(&text, ","));) {
		const char *key = strsep(&value, "=");
		uint32_t *set =
			text_equals(key, LABEL_REQUEST) ? &sample->context : &sample->labels;
		*set = profile_set_label(profile, *set, key, value);
	}
}

static uint32_t parse_stack(struct profile *profile, char *text)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	for (char *rest; (rest = strsep(&text, ";"));) {
		struct frame_text frame = {.name = strsep(&rest, "|")};
		frame.kind = rest ? frame_kind_from_name(strsep(&rest, "|")) : FRAME_C2;
		frame.line = rest ? strtoul(strsep(&rest, "|"), NULL, 10) : 0;
		*(frame.line ? &frame.file : &frame.library) = rest;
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
	const char *kind = strsep(&line, "\t");
	struct sample sample = {.time_ns = START_NS + next_number(&line) * NS_PER_MS};
	sample.count = next_number(&line);
	sample.weight = next_number(&line) * NS_PER_MS;
	parse_labels(profile, strsep(&line, "\t"), &sample);
	char *last = strsep(&line, "\n");
	if (text_equals(kind, "window")) {
		profile->start_ns = sample.time_ns;
		profile->end_ns = sample.time_ns + sample.weight;
	} else if (text_equals(kind, "request")) {
		struct request request = {.start_ns = sample.time_ns,
					  .duration_ns = sample.weight,
					  .blocked_ns = sample.weight,
					  .labels = sample.labels,
					  .context = sample.context,
					  .flags = sample.count};
		profile_add_request(profile, &request);
		profile_count_request(profile, &request);
	} else if (text_equals(kind, "pause")) {
		profile_add_pause(profile,
				  &(struct pause){.start_ns = sample.time_ns,
						  .reach_ns = sample.count * NS_PER_MS,
						  .duration_ns = sample.weight,
						  .labels = sample.labels,
						  .cause = profile_add_string(profile, last)});
	} else {
		struct event event = event_from_descriptor(event_descriptor_named(kind));
		sample.event = profile_add_event(profile, &event);
		sample.stack = parse_stack(profile, last);
		profile_add_sample(profile, sample);
	}
	profile->end_ns = MAX(profile->end_ns, sample.time_ns);
}

int main(void)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_EXACT);
	profile->start_ns = START_NS;
	profile->end_ns = START_NS + 10 * NS_PER_S;
	profile_set_property(profile, PROPERTY_PROCESS, "Shop");
	profile_set_property(profile, PROPERTY_HOST, "recorder");
	profile_set_property(profile, PROPERTY_JVM, "OpenJDK 17");

	CLEANUP(free) char *line = NULL;
	for (size_t size = 0; getline(&line, &size, stdin) > 0;)
		add_line(profile, line);

	CLEANUP(vec_free) struct byte_vec message = {0};
	pprof_encode(profile, &message);
	return fwrite(message.items, 1, message.count, stdout) != message.count;
}
