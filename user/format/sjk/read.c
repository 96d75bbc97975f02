// Reads the thread dumps that SJK's `stcap` and `stcpy` write, usually as .std files. After the
// magic comes a zlib stream of records, which define strings and frames before events use them.
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/import/dump_samples.h"
#include "format/import/names.h"
#include "format/sjk/tags.h"

// No record is longer, not even a stack of the greatest depth.
#define MAX_RECORD_SIZE (512 << 10)
// Since the second format, times count from this one.
#define EPOCH_MS 1391255854894
#define MARKER_NO_FRAMES "[no Java frames]"

enum version {
	TRACES_1,
	TRACES_2,
	EVENTS_1,
	VERSION_COUNT
};

static const char *const magics[VERSION_COUNT] = {"TRACEDUMP_1 ", "TRACEDUMP_2 ", "EVENTDUMP_1 "};

enum record_kind {
	RECORD_STRING = 1,
	RECORD_FRAME,
	RECORD_EVENT,
	RECORD_ROTATING_STRING,
	RECORD_COUNTERS,
	RECORD_TAGS,
};

struct sjk {
	struct import *import;
	enum version version;
	struct sjk_strings strings;
	struct sjk_sets sets;
	struct u32_vec frames; // by id, from 1
	size_t counter_count;  // of TRACES_2
	struct dump_samples samples;
};

// What an event says beside its stack. The texts may be NULL.
struct snapshot {
	uint64_t thread_id, time_ms;
	const char *name, *state;
	bool has_stack;
};

static void cleanup_sjk(struct sjk *sjk)
{
	sjk_strings_clear(&sjk->strings);
	sjk_sets_clear(&sjk->sets);
	VEC_FREE(&sjk->frames);
	dump_samples_clear(&sjk->samples);
}

static void read_frame(struct sjk *sjk, struct reader *reader)
{
	struct profile *profile = sjk->import->profile;
	const char *package = sjk_find_string(&sjk->strings.lasting, reader);
	const char *class = sjk_find_string(&sjk->strings.lasting, reader);
	const char *method = sjk_find_string(&sjk->strings.lasting, reader);
	const char *file = sjk_find_string(&sjk->strings.lasting, reader);
	// Java gives a native method the line -2, and an unknown one -1.
	uint32_t line = sjk_read_int(reader);
	CLEANUP(free)
	char *owner = xasprintf("%s%s%s", package ?: "", package ? "." : "", class ?: "");
	struct frame frame =
		frame_from_method(profile, span_of(owner), span_of(method ?: ""), FRAME_JAVA);
	frame.file = profile_add_string(profile, file);
	frame.line = MAX(line, 2) - 2;
	VEC_PUSH(&sjk->frames, profile_add_frame(profile, &frame));
}

static struct snapshot read_traces_1(struct reader *reader)
{
	struct snapshot snapshot = {.thread_id = reader_be(reader, 8), .has_stack = true};
	snapshot.time_ms = reader_be(reader, 8);
	return snapshot;
}

static struct snapshot read_traces_2(const struct sjk *sjk, struct reader *reader)
{
	static const char *const states[] = {NULL,	"NEW",		 "RUNNABLE",  "BLOCKED",
					     "WAITING", "TIMED_WAITING", "TERMINATED"};
	struct snapshot snapshot = {.thread_id = sjk_read_long(reader), .has_stack = true};
	snapshot.name = sjk_find_string(&sjk->strings.rotating, reader);
	snapshot.time_ms = EPOCH_MS + sjk_read_long(reader);
	uint32_t state = sjk_read_int(reader);
	if (state < ARRAY_SIZE(states))
		snapshot.state = states[state];
	else
		reader_fail(reader);
	// A bit for each counter says whether it has a value.
	const uint8_t *present = reader_bytes(reader, (sjk->counter_count + 7) / 8);
	for (size_t i = 0; present && i < sjk->counter_count; i++)
		if (present[i / 8] >> i % 8 & 1)
			sjk_read_long(reader);
	return snapshot;
}

static struct snapshot read_events_1(const struct sjk *sjk, struct reader *reader)
{
	struct sjk_tags tags = sjk_sets_find_tags(&sjk->sets, reader);
	struct snapshot snapshot = {.name = tags.thread_name,
				    .state = tags.thread_state,
				    .has_stack = tags.parts & SJK_STACK};
	if (tags.parts & SJK_TIMESTAMP)
		snapshot.time_ms = EPOCH_MS + sjk_read_long(reader);
	struct sjk_counters counters = {0};
	if (tags.parts & SJK_COUNTERS)
		counters = sjk_sets_find_counters(&sjk->sets, reader);
	VEC_FOREACH(name, &counters.names) {
		uint64_t value = sjk_read_long(reader);
		if (text_equals(*name, SJK_THREAD_ID))
			snapshot.thread_id = value;
	}
	return snapshot;
}

static struct error *read_event(struct sjk *sjk, struct reader *reader)
{
	struct import *import = sjk->import;
	struct snapshot snapshot = sjk->version == TRACES_1   ? read_traces_1(reader)
				   : sjk->version == TRACES_2 ? read_traces_2(sjk, reader)
							      : read_events_1(sjk, reader);
	// Events without a stack report collections and pauses.
	if (!snapshot.has_stack)
		return NULL;
	dump_samples_start_thread(&sjk->samples);
	struct dump_thread *thread = &sjk->samples.thread;
	uint32_t depth = sjk_read_int(reader);
	struct error *err = import_check_depth(import, depth);
	while (!err && depth-- && !reader->failed) {
		uint32_t index = sjk_read_int(reader) - 1;
		if (index < sjk->frames.count)
			VEC_PUSH(&thread->frames, sjk->frames.items[index]);
		else
			reader_fail(reader);
	}
	if (err || reader->failed)
		return err;
	// SJK keeps a thread without frames only when it is asked to, and its reports then count
	// that thread.
	if (!thread->frames.count)
		VEC_PUSH(&thread->frames, profile_add_marker(import->profile, MARKER_NO_FRAMES));
	thread->labels = profile_set_label(import->profile, 0, LABEL_THREAD, snapshot.name);
	if ((int64_t)snapshot.thread_id > 0)
		thread->labels = import_set_number_label(import, thread->labels, LABEL_TID,
							 snapshot.thread_id);
	thread->state = dump_parse_state(span_of(snapshot.state ?: ""));
	sjk->samples.time_ns =
		snapshot.time_ms < INT64_MAX / NS_PER_MS ? snapshot.time_ms * NS_PER_MS : 0;
	return dump_samples_finish_thread(&sjk->samples);
}

// A damaged record sets the reader's `failed`.
static struct error *read_record(struct sjk *sjk, struct reader *reader)
{
	struct sjk_strings *strings = &sjk->strings;
	enum record_kind kind = reader_u8(reader);
	if (kind == RECORD_EVENT)
		return read_event(sjk, reader);
	if (kind == RECORD_STRING) {
		VEC_PUSH(&strings->lasting, sjk_read_string(strings, reader));
	} else if (kind == RECORD_FRAME) {
		read_frame(sjk, reader);
	} else if (kind == RECORD_ROTATING_STRING) {
		uint32_t id = sjk_read_slot(reader);
		VEC_EXTEND(&strings->rotating, id + 1);
		strings->rotating.items[id] = sjk_read_string(strings, reader);
	} else if (kind == RECORD_COUNTERS && sjk->version == EVENTS_1) {
		sjk_sets_read_counters(&sjk->sets, strings, reader);
	} else if (kind == RECORD_COUNTERS && sjk->counter_count < SJK_MAX_COUNTERS) {
		sjk_read_string(strings, reader);
		sjk->counter_count++;
	} else if (kind == RECORD_TAGS) {
		sjk_sets_read_tags(&sjk->sets, strings, reader);
	} else {
		reader_fail(reader);
	}
	// A few bytes can define a frame with a long name, or a large set.
	sjk->import->other_memory = sjk_strings_memory(strings) + sjk_sets_memory(&sjk->sets) +
				    sjk->frames.capacity * sizeof(uint32_t);
	return import_check_memory(sjk->import, 0);
}

static enum version version_of(struct span head)
{
	enum version version = 0;
	while (version < VERSION_COUNT && !span_starts_with(head, magics[version]))
		version++;
	return version;
}

// This also accepts later versions, so that they get an error that names the version.
static bool starts(struct span head)
{
	return (span_starts_with(head, "TRACEDUMP_") || span_starts_with(head, "EVENTDUMP_")) &&
	       head.length > 12 && head.at[11] == ' ' && head.at[12] == 0x78; // zlib's first byte
}

static struct error *read_file(struct import *import)
{
	struct input *input = import->input;
	struct span head = input_peek(input, strlen(magics[0]));
	CLEANUP(sjk) struct sjk sjk = {import, version_of(head)};
	if (sjk.version == VERSION_COUNT)
		return error_hint(error_create("it is in a format of SJK that is not known, '%.*s'",
					       SPAN_ARGUMENTS(span_trim(head))),
				  "Smolder reads TRACEDUMP_1, TRACEDUMP_2 and EVENTDUMP_1");
	input_skip(input, head.length);
	input_start_zlib(input);
	sjk_strings_init(&sjk.strings, sjk.version == EVENTS_1);
	struct error *err = dump_samples_init(&sjk.samples, import);
	for (struct span data; !err && (data = input_peek(input, 2UL * MAX_RECORD_SIZE)).length;) {
		struct reader reader = reader_over(data.at, data.length);
		size_t whole_size = 0;
		while (!err && reader_left(&reader) && whole_size < MAX_RECORD_SIZE) {
			err = read_record(&sjk, &reader);
			whole_size = reader.failed ? whole_size : reader_offset(&reader);
		}
		input_skip(input, whole_size);
		if (!reader.failed)
			continue;
		// Damage to the compressed data gets its own warning.
		if (!input_damage(input))
			import_warn_cut(import, "unpacked byte", input_offset(input));
		break;
	}
	return err;
}

const struct importer sjk_importer = {
	.description = "SJK's thread dumps",
	.starts = starts,
	.read = read_file,
};
