// Reads thread dumps that are text, one or many, with anything between them. Each thread with Java
// frames is one sample. dump_line.c knows how each tool writes a thread's header and frames.
#include "format/import/dump_line.h"
#include "format/import/dump_samples.h"

struct dump {
	struct import *import;
	struct dump_samples samples;
	bool unfinished; // HotSpot has begun a dump, and its last line has not come
	bool after_blank;
	VEC(char) plain_line;
	// The thread being read.
	bool open, needs_state;
	enum dump_frames frames;
	size_t carrier_depth; // how many of its frames came before "Mounted virtual thread"
};

static void cleanup_dump(struct dump *dump)
{
	dump_samples_clear(&dump->samples);
	VEC_FREE(&dump->plain_line);
}

static bool take_state_prefix(struct span *line)
{
	struct span rest = *line;
	span_take_prefix(&rest, "java.lang.Thread.");
	if (!span_take_prefix(&rest, "State:"))
		return false;
	*line = rest;
	return dump_is_state(span_take_word(&rest));
}

static bool has_line(struct span line, struct span next)
{
	struct dump_header header;
	struct dump_frame frame;
	if (!dump_header_parse(line, &header))
		return false;
	if (header.from_vm || take_state_prefix(&next))
		return true;
	return !header.needs_state && next.length && dump_frame_parse(next, header.frames, &frame);
}

static void start_thread(struct dump *dump, const struct dump_header *header)
{
	dump->open = true;
	dump->needs_state = header->needs_state;
	dump->frames = header->frames;
	dump->carrier_depth = 0;
	// VisualVM and Spring Boot copy HotSpot's first line, but not its last.
	dump->unfinished &= header->from_vm || header->needs_state;

	dump_samples_start_thread(&dump->samples);
	struct dump_thread *thread = &dump->samples.thread;
	thread->state = header->state;
	thread->is_virtual = header->is_virtual;
	thread->labels = import_set_label(dump->import, 0, LABEL_THREAD, header->name);
	if (header->tid)
		thread->labels = import_set_number_label(dump->import, thread->labels, LABEL_TID,
							 header->tid);
}

static struct error *finish_thread(struct dump *dump)
{
	if (!dump->open)
		return NULL;
	dump->open = false;
	// HotSpot prints a carrier's frames before those of its virtual thread, which they call.
	struct u32_vec *frames = &dump->samples.thread.frames;
	if (dump->carrier_depth) {
		CLEANUP(vec_free) struct u32_vec carrier = {0};
		VEC_APPEND(&carrier, frames->items, dump->carrier_depth);
		frames->count -= carrier.count;
		memmove(frames->items, frames->items + carrier.count,
			frames->count * sizeof(*frames->items));
		VEC_APPEND(frames, carrier.items, carrier.count);
	}
	return dump_samples_finish_thread(&dump->samples);
}

// Takes a line that belongs to the open thread and is no frame, and says whether it was one.
static bool read_detail(struct dump *dump, struct span line)
{
	static const char *const remarks[] = {"Carrying virtual thread", "JavaThread state:",
					      "Total blocked:", "Stack trace:", "owned by "};
	struct dump_thread *thread = &dump->samples.thread;
	struct span state = line;
	if (!thread->frames.count && take_state_prefix(&state)) {
		thread->state = dump_parse_state(state);
		dump->needs_state = false;
		return true;
	}
	if (span_starts_with(line, "Mounted virtual thread")) {
		thread->is_mounted = true;
		dump->carrier_depth = thread->frames.count;
		return true;
	}
	if (span_equals(line, "...")) {
		thread->is_truncated = true;
		return true;
	}
	if (thread->is_mounted && span_starts_with(line, "- waiting to lock"))
		thread->state = STATE_MONITOR;
	for (size_t i = 0; i < ARRAY_SIZE(remarks); i++)
		if (span_starts_with(line, remarks[i]))
			return true;
	return *line.at == '-'; // a lock
}

static struct error *read_line(struct dump *dump, struct span line)
{
	struct import *import = dump->import;
	struct dump_frame frame;
	bool takes_frames = dump->open && !dump->needs_state;
	if (dump_frame_parse(line, takes_frames ? dump->frames : DUMP_FRAMES_AT, &frame)) {
		if (takes_frames && frame.element.length)
			return dump_samples_add_element(&dump->samples, frame.element);
		if (takes_frames)
			return dump_samples_add_method(&dump->samples, frame.method, span_of(""),
						       frame.line);
		// Outside a dump this is a logged exception. Inside a dump, a log line has
		// interrupted a stack.
		if (dump->unfinished)
			import_skip_line(import, input_line_number(import->input));
	}
	if (dump->open && read_detail(dump, line))
		return NULL;
	if (input_line_was_open(import->input) && dump->open && !dump->after_blank) {
		import_warn_cut(import, "line", input_line_number(import->input));
		dump->open = false;
	}
	// Any other line ends the stack, so that the trace of a logged exception does not become
	// part of it.
	struct error *err = finish_thread(dump);
	struct dump_header header;
	if (dump_header_parse(line, &header))
		start_thread(dump, &header);
	else
		dump_samples_set_time(&dump->samples, line);
	return err;
}

// A dump that was copied from a web page has no-break spaces, and one from a terminal has colours.
static struct span make_plain(struct dump *dump, struct span line)
{
	if (!memchr(line.at, '\xc2', line.length) && !memchr(line.at, '\x1b', line.length))
		return line;
	dump->plain_line.count = 0;
	while (line.length) {
		if (span_take_prefix(&line, "\xc2\xa0")) {
			VEC_PUSH(&dump->plain_line, ' ');
		} else if (span_take_prefix(&line, "\x1b[")) {
			do
				span_take_while(&line, char_is_digit);
			while (span_take_prefix(&line, ";"));
			span_take_prefix(&line, "m");
		} else {
			VEC_PUSH(&dump->plain_line, *line.at++);
			line.length--;
		}
	}
	return (struct span){dump->plain_line.items ?: "", dump->plain_line.count};
}

static struct error *read_dumps(struct import *import)
{
	CLEANUP(dump) struct dump dump = {.import = import};
	struct error *err = dump_samples_init(&dump.samples, import);
	for (struct span line; !err && input_line(import->input, &line);) {
		line = span_trim(make_plain(&dump, line));
		dump.unfinished |= span_starts_with(line, "Full thread dump");
		dump.unfinished &= !span_starts_with(line, "JNI global ref");
		err = line.length ? read_line(&dump, line) : NULL;
		dump.after_blank = !line.length;
	}
	if (err)
		return err;
	if (dump.unfinished && !import->cut)
		import_warn_cut(import, "line", input_line_number(import->input));
	bool may_be_cut = dump.unfinished || input_damage(import->input);
	return may_be_cut && !dump.after_blank ? NULL : finish_thread(&dump);
}

const struct importer thread_dump_importer = {
	.description = "a thread dump",
	.has_line = has_line,
	.read = read_dumps,
};
