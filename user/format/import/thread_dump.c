// Thread dumps from jstack, `jcmd Thread.print`, `jcmd Thread.dump_to_file` or SIGQUIT, one or
// many, with anything between them. Each thread with Java frames is one sample.
#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "format/import/importer.h"
#include "format/import/names.h"
#include "profile/model/state.h"

struct dump {
	struct import *import;
	struct map known_frames; // by the hash of their text
	uint32_t event;
	uint64_t time_ns;
	bool unfinished; // a dump has begun, and its last line has not come
	bool after_blank;
	// The thread being read.
	bool open, bare_frames;
	uint32_t labels;
	enum thread_state state;
	struct u32_vec frames;
};

static void cleanup_dump(struct dump *dump)
{
	map_clear(&dump->known_frames);
	VEC_FREE(&dump->frames);
}

// "name" #1 prio=5 ... nid=0x2a ..., or #1 "name". Quotes in the name are not escaped.
static bool parse_header(struct span line, struct span *name, struct span *rest)
{
	bool numbered = span_take_prefix(&line, "#");
	if (numbered && !span_take_while(&line, char_is_digit).length)
		return false;
	span_take_while(&line, char_is_blank);
	const char *quote = span_take_prefix(&line, "\"") ? span_find_last(line, '"') : NULL;
	if (!quote)
		return false;
	*name = span_between(line.at, quote);
	*rest = span_between(quote + 1, span_end(line));
	// The report of a deadlock repeats stacks, under "name": alone.
	return numbered || span_find(*rest, "prio=") || span_find(*rest, "id=") ||
	       span_find(*rest, "Id=");
}

static bool has_line(struct span line, struct span next)
{
	struct span name, rest;
	return parse_header(line, &name, &rest) &&
	       (span_find(rest, "tid=") || span_find(next, "Thread.State:") ||
		(span_ends_with(next, ")") && span_find(next, ".")));
}

// A dump gives no time zone, so it is taken to be ours.
static void read_date(struct dump *dump, struct span line)
{
	char text[sizeof("2000-01-01 00:00:00")] = "";
	if (line.length != sizeof(text) - 1)
		return;
	memcpy(text, line.at, line.length);
	struct tm date = {.tm_isdst = -1};
	const char *end = strptime(text, "%Y-%m-%d %H:%M:%S", &date);
	if (end && !*end && date.tm_year >= 70)
		dump->time_ns = mktime(&date) * NS_PER_S;
}

static enum thread_state parse_state(struct span text)
{
	static const struct {
		const char *word;
		enum thread_state state;
	} states[] = {
		{"RUNNABLE", STATE_RUNNING}, {"BLOCKED", STATE_MONITOR}, {"(parking)", STATE_PARK},
		{"(sleeping)", STATE_SLEEP}, {"(on object", STATE_WAIT},
	};
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		if (span_find(text, states[i].word))
			return states[i].state;
	return STATE_OTHER;
}

static void start_thread(struct dump *dump, struct span name, struct span rest, bool bare_frames)
{
	dump->open = true;
	dump->bare_frames = bare_frames;
	dump->frames.count = 0;
	dump->state = parse_state(rest);
	dump->labels = import_set_label(dump->import, 0, LABEL_THREAD, name);
	const char *nid = span_find(rest, "nid=");
	if (!nid)
		return;
	rest = span_between(nid + strlen("nid="), span_end(rest));
	unsigned base = span_take_prefix(&rest, "0x") ? 16 : 10; // decimal since JDK 19
	uint64_t tid;
	if (span_to_number(span_take_word(&rest), base, &tid))
		dump->labels = import_set_number_label(dump->import, dump->labels, LABEL_TID, tid);
}

// java.base@17/java.lang.Thread.run(java.base@17/Thread.java:840), with either module optional.
static struct frame parse_frame(struct profile *profile, struct span text)
{
	const char *bracket = span_find_last(text, '(');
	struct span place = span_between(bracket + 1, span_end(text) - 1);
	struct span name = span_between(text.at, bracket), rest = name;
	// After a slash comes a class, or the address of a hidden one.
	while (span_take_until(&rest, '/'), rest.length && !char_is_digit(*rest.at))
		name = rest;
	const char *dot = span_find_last(name, '.');
	struct frame frame =
		dot ? frame_from_method(profile, span_between(name.at, dot),
					span_between(dot + 1, span_end(name)), FRAME_JAVA)
		    : frame_from_name(profile, name);
	place = library_from_path(place);
	struct span file = span_take_until(&place, ':');
	uint64_t line;
	if (span_to_number(place, 10, &line))
		frame.line = line;
	if (span_find(file, "."))
		frame.file = profile_add_bytes(profile, file.at, file.length);
	return frame;
}

static void add_frame(struct dump *dump, struct span text)
{
	union map_value *known = map_insert(&dump->known_frames, hash_bytes(text.at, text.length));
	if (!known->number) {
		struct frame frame = parse_frame(dump->import->profile, text);
		known->number = profile_add_frame(dump->import->profile, &frame);
	}
	VEC_PUSH(&dump->frames, known->number);
}

static struct error *finish_thread(struct dump *dump)
{
	struct import *import = dump->import;
	bool has_sample = dump->open && dump->frames.count;
	dump->open = false;
	if (!has_sample)
		return NULL;
	struct sample sample = {dump->time_ns, .count = 1, .weight = 1, .event = dump->event};
	import_reverse_frames(&dump->frames);
	struct error *err = import_add_stack(import, &dump->frames, &sample.stack);
	if (err)
		return err;
	// A thread that is blocked in native code, such as a socket read, is called RUNNABLE.
	enum thread_state state = dump->state;
	if (state == STATE_RUNNING || state == STATE_OTHER) {
		enum thread_state wait = state_of_wait(import->profile, sample.stack);
		if (wait == STATE_NET || state == STATE_OTHER)
			state = wait;
	}
	sample.labels = import_label_state(import, dump->labels, sample.stack, state);
	import_add_sample(import, sample);
	return NULL;
}

static struct error *read_line(struct dump *dump, struct span line)
{
	struct span name, rest = line;
	bool at = span_equals(span_take_word(&rest), "at");
	if (dump->open && (at || dump->bare_frames) && span_ends_with(line, ")") &&
	    span_find(line, "(") && *line.at != '-' && *line.at != '#') {
		add_frame(dump, at ? span_trim(rest) : line);
		return import_check_depth(dump->import, dump->frames.count);
	}
	if (span_starts_with(line, "java.lang.Thread.State:")) {
		dump->state = parse_state(line);
		return NULL;
	}
	// Locks, and what a compiler or a carrier thread is at.
	if (*line.at == '-' || span_find(line, "virtual thread #"))
		return NULL;
	if (input_line_was_open(dump->import->input) && dump->open && !dump->after_blank) {
		import_warn_cut(dump->import, "line", input_line_number(dump->import->input));
		dump->open = false;
	}
	// Anything else ends the stack, lest the trace of a logged exception join it.
	struct error *err = finish_thread(dump);
	if (parse_header(line, &name, &rest))
		start_thread(dump, name, rest, *line.at == '#');
	else
		read_date(dump, line);
	return err;
}

static struct error *read_dumps(struct import *import)
{
	CLEANUP(dump) struct dump dump = {.import = import};
	struct error *err = import_add_event(import, &(struct event){"threads"}, &dump.event);
	for (struct span line; !err && input_line(import->input, &line);) {
		line = span_trim(line);
		dump.unfinished |= span_starts_with(line, "Full thread dump");
		dump.unfinished &= !span_starts_with(line, "JNI global ref");
		err = line.length ? read_line(&dump, line) : NULL;
		dump.after_blank = !line.length;
	}
	if (err)
		return err;
	if (dump.unfinished && !import->cut)
		import_warn_cut(import, "line", input_line_number(import->input));
	return dump.unfinished && !dump.after_blank ? NULL : finish_thread(&dump);
}

const struct importer thread_dump_importer = {
	.description = "a thread dump",
	.has_line = has_line,
	.read = read_dumps,
};
