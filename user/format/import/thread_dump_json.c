// Reads the thread dumps in JSON that `jcmd Thread.dump_to_file -format=json` and Spring Boot's
// actuator write, one or many. The JDK's have this shape, and Spring Boot's the one after it:
//
//     {"threadDump": {"time": T, "threadContainers": [{"threads": [THREAD], "threadCount": N}]}}
//     {"threads": [THREAD]}, or before version 2 only the array
#include "base/units.h"
#include "format/import/dump_samples.h"
#include "format/import/json_stream.h"
#include "format/import/lookalike.h"

enum {
	MAX_NESTING = 8
};

struct dump {
	struct import *import;
	struct dump_samples samples;
	struct json_stream json;
	struct byte_vec class_name, method, file;
	uint64_t unlisted_count;
};

static void cleanup_dump(struct dump *dump)
{
	dump_samples_clear(&dump->samples);
	json_stream_clear(&dump->json);
	VEC_FREE(&dump->class_name);
	VEC_FREE(&dump->method);
	VEC_FREE(&dump->file);
}

static void keep_value(struct json_stream *json, struct byte_vec *text)
{
	struct span value = json_stream_value(json);
	text->count = 0;
	VEC_APPEND(text, value.at, value.length);
}

static struct span text_of(const struct byte_vec *text)
{
	return text->count ? (struct span){(const char *)text->items, text->count} : span_of("");
}

// Spring Boot writes a frame as an object with the properties of a StackTraceElement.
static struct error *read_frame_object(struct dump *dump)
{
	struct json_stream *json = &dump->json;
	uint64_t line = 0;
	dump->class_name.count = dump->method.count = dump->file.count = 0;
	json_stream_enter(json, '{');
	for (struct span key; json_stream_next_member(json, &key);) {
		if (span_equals(key, "className"))
			keep_value(json, &dump->class_name);
		else if (span_equals(key, "methodName"))
			keep_value(json, &dump->method);
		else if (span_equals(key, "fileName"))
			keep_value(json, &dump->file);
		else if (span_equals(key, "lineNumber")) // negative if there is none
			span_to_number(json_stream_value(json), 10, &line);
		else
			json_stream_value(json);
	}
	struct byte_vec *name = &dump->class_name;
	VEC_APPEND(name, ".", name->count ? 1 : 0);
	VEC_APPEND(name, dump->method.items, dump->method.count);
	return dump_samples_add_method(&dump->samples, text_of(name), text_of(&dump->file), line);
}

static struct error *read_stack(struct dump *dump)
{
	struct json_stream *json = &dump->json;
	struct error *err = NULL;
	if (json_stream_enter(json, '['))
		while (!err && json_stream_next_item(json))
			err = json_stream_peek(json) == '{'
				      ? read_frame_object(dump)
				      : dump_samples_add_element(&dump->samples,
								 json_stream_value(json));
	return err;
}

static struct error *read_thread(struct dump *dump)
{
	struct json_stream *json = &dump->json;
	struct dump_thread *thread = &dump->samples.thread;
	if (!json_stream_enter(json, '{'))
		return NULL;
	dump_samples_start_thread(&dump->samples);
	struct error *err = NULL;
	for (struct span key; !err && json_stream_next_member(json, &key);) {
		if (span_equals(key, "stack") || span_equals(key, "stackTrace"))
			err = read_stack(dump);
		else if (span_equals(key, "name") || span_equals(key, "threadName"))
			thread->labels = import_set_label(dump->import, 0, LABEL_THREAD,
							  json_stream_value(json));
		else if (span_equals(key, "state") || span_equals(key, "threadState"))
			thread->state = dump_parse_state(json_stream_value(json));
		else if (span_equals(key, "virtual"))
			thread->is_virtual = span_equals(json_stream_value(json), "true");
		else
			json_stream_value(json);
	}
	return err || json->failed ? err : dump_samples_finish_thread(&dump->samples);
}

static struct error *read_threads(struct dump *dump, uint64_t *count)
{
	struct error *err = NULL;
	if (json_stream_enter(&dump->json, '['))
		for (; !err && json_stream_next_item(&dump->json); ++*count)
			err = read_thread(dump);
	return err;
}

// Reads any of the objects around the threads.
static struct error *read_object(struct dump *dump, unsigned nesting)
{
	struct json_stream *json = &dump->json;
	json->failed |= nesting > MAX_NESTING;
	if (!json_stream_enter(json, '{'))
		return NULL;
	uint64_t listed = 0, counted = 0;
	struct error *err = NULL;
	for (struct span key; !err && json_stream_next_member(json, &key);) {
		if (span_equals(key, "threads")) {
			err = read_threads(dump, &listed);
		} else if (span_equals(key, "threadDump")) {
			err = read_object(dump, nesting + 1);
		} else if (span_equals(key, "threadContainers")) {
			if (json_stream_enter(json, '['))
				while (!err && json_stream_next_item(json))
					err = read_object(dump, nesting + 1);
		} else if (span_equals(key, "time")) {
			dump_samples_set_time(&dump->samples, json_stream_value(json));
		} else if (span_equals(key, "threadCount")) {
			span_to_number(json_stream_value(json), 10, &counted);
		} else {
			json_stream_value(json);
		}
	}
	if (counted > listed && !json->failed)
		dump->unlisted_count += counted - listed;
	return err;
}

// A log's lines may start with a bracket too, but no '{' follows it.
static bool starts_document(struct span text)
{
	span_take_prefix(&text, "[");
	while (text.length && (char_is_blank(*text.at) || *text.at == '\n'))
		text = span_between(text.at + 1, span_end(text));
	return span_starts_with(text, "{");
}

// Steps over what is not JSON, such as the headers that `curl -i` prints. Returns false at the end.
static bool find_document(struct dump *dump, uint64_t *skipped_count)
{
	struct input *input = dump->import->input;
	while (json_stream_peek(&dump->json)) {
		struct span head = input_peek(input, 256), line;
		if (span_starts_with(head, "\xef\xbb\xbf"))
			input_skip(input, 3);
		else if (starts_document(head))
			return true;
		else if (input_line(input, &line))
			++*skipped_count;
	}
	return false;
}

static struct error *read_dumps(struct import *import)
{
	CLEANUP(dump) struct dump dump = {.import = import, .json.input = import->input};
	struct error *err = dump_samples_init(&dump.samples, import);
	uint64_t skipped_count = 0;
	while (!err && find_document(&dump, &skipped_count))
		err = json_stream_peek(&dump.json) == '[' ? read_threads(&dump, &(uint64_t){0})
							  : read_object(&dump, 0);
	if (dump.json.failed)
		import_warn_cut(import, "byte", input_offset(import->input));
	if (skipped_count)
		profile_warn(import->profile, "%s: skipped what is not JSON: %s line%s",
			     import->name, count_format(skipped_count).text,
			     skipped_count == 1 ? "" : "s");
	if (dump.unlisted_count)
		profile_warn(import->profile,
			     "%s counts %s threads that it does not list; a JVM with "
			     "-Djdk.trackAllThreads=false lists only those of executors",
			     import->name, count_format(dump.unlisted_count).text);
	return err;
}

static bool starts(struct span head)
{
	if (lookalike_is_binary(head))
		return false;
	// Logs in JSON have keys such as "threadName" and "stackTrace" too.
	return span_find(head, "\"threadContainers\"") ||
	       (span_find(head, "\"stackTrace\"") &&
		(span_find(head, "\"threadState\"") || span_find(head, "\"lockOwnerId\"")));
}

const struct importer thread_dump_json_importer = {
	.description = "a thread dump in JSON",
	.starts = starts,
	.read = read_dumps,
};
