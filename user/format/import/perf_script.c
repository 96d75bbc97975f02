// Reads the text that `perf script` prints: for each sample a header, then its frames, leaf first.
#include "base/hash.h"
#include "base/map.h"
#include "format/import/events.h"
#include "format/import/importer.h"
#include "format/import/names.h"
#include "format/import/perf_line.h"

struct script {
	struct import *import;
	// These three are keyed by a hash of the text.
	struct map symbols;   // to start << 32 | count in `symbol_frames`
	struct map tasks;     // to labels + 1
	struct map events;    // to the index + 1
	struct map processes; // from the pid's hash to the string id of its first name
	struct u32_vec symbol_frames;
	bool frames_have_dso, frames_in_headers, after_blank;

	// The sample being read. Only the next header ends it, since editors add and drop blank
	// lines.
	uint64_t line; // of its header, or 0 if there is none
	struct sample sample;
	VEC(char) event_name;
	bool certain;
	struct u32_vec frames;
};

static void cleanup_script(struct script *script)
{
	map_clear(&script->symbols);
	map_clear(&script->tasks);
	map_clear(&script->events);
	map_clear(&script->processes);
	VEC_FREE(&script->symbol_frames);
	VEC_FREE(&script->event_name);
	VEC_FREE(&script->frames);
}

static uint64_t hash_span(struct span text, uint64_t seed)
{
	return hash_seeded(text.at, text.length, seed);
}

static bool is_unknown(struct span name)
{
	return !name.length || span_equals(name, MARKER_UNKNOWN);
}

static bool is_jit(struct span library)
{
	return (span_starts_with(library, "perf-") && span_ends_with(library, ".map")) ||
	       span_starts_with(library, "jitted-") || span_starts_with(library, "[JIT]") ||
	       span_equals(library, "anon");
}

static bool has_kernel_address(const struct perf_frame *text)
{
	return text->address.length == 16 && span_starts_with(text->address, "ffff");
}

static bool is_kernel(const struct perf_frame *text, struct span library)
{
	return (has_kernel_address(text) && !span_equals(library, "[vsyscall]")) ||
	       span_starts_with(library, "[kernel") || span_starts_with(library, "vmlinux") ||
	       span_ends_with(library, ".ko") || span_find(library, ".ko.");
}

// Appends to `symbol_frames`, root first.
static void name_frame(struct script *script, const struct perf_frame *text)
{
	struct profile *profile = script->import->profile;
	struct span library = library_from_path(text->dso);
	bool jit = is_jit(library);
	if (jit || is_unknown(library) || span_equals(text->dso, "inlined"))
		library.length = 0;
	struct frame frame = frame_from_library(profile, library);
	if (!is_unknown(text->symbol)) {
		frame.name = profile_add_bytes(profile, text->symbol.at, text->symbol.length);
		if (jit || (*text->symbol.at == 'L' && span_find(text->symbol, ";"))) {
			frames_add_jit(profile, profile_string(profile, frame.name),
				       &script->symbol_frames);
			return;
		}
		frame.kind = span_find(text->symbol, "::") ? FRAME_CPP : FRAME_NATIVE;
		frame_split_parameters(profile, &frame);
	}
	if (is_kernel(text, library))
		frame.kind = FRAME_KERNEL;
	VEC_PUSH(&script->symbol_frames, profile_add_frame(profile, &frame));
}

// Returns the frame's key in `symbols`. An unknown frame is first named from the user's perf map.
static uint64_t identify_frame(const struct script *script, struct perf_frame *text)
{
	const struct import_options *options = script->import->options;
	uint64_t address;
	if (options->name_address && is_unknown(text->symbol) &&
	    span_to_number(text->address, 16, &address)) {
		const char *name = options->name_address(options->context, address);
		if (name) {
			text->symbol = span_of(name);
			text->dso = span_of("[JIT]");
		}
	}
	return hash_span(text->symbol, hash_span(text->dso, 0) + has_kernel_address(text));
}

static void push_frames(struct script *script, uint64_t place)
{
	for (uint32_t i = place; i--;)
		VEC_PUSH(&script->frames, script->symbol_frames.items[(place >> 32) + i]);
}

static void add_frame(struct script *script, const struct perf_frame *text, uint64_t key)
{
	union map_value *known = map_insert(&script->symbols, key);
	if (!known->number) {
		uint64_t start = script->symbol_frames.count;
		name_frame(script, text);
		known->number = start << 32 | (script->symbol_frames.count - start);
		script->import->other_memory = script->symbol_frames.count * sizeof(uint32_t);
	}
	script->frames_have_dso |= text->dso.length > 0;
	push_frames(script, known->number);
}

static uint32_t find_labels(struct script *script, const struct perf_header *header)
{
	struct import *import = script->import;
	uint64_t pid = hash_span(header->pid, 0);
	union map_value *known =
		map_insert(&script->tasks, hash_span(header->comm, hash_span(header->tid, pid)));
	if (known->number)
		return known->number - 1;
	uint32_t labels = import_set_label(import, 0, LABEL_THREAD, header->comm);
	labels = import_set_label(import, labels, LABEL_TID, header->tid);
	if (header->pid.length) {
		union map_value *name = map_insert(&script->processes, pid);
		bool is_main = pid == hash_span(header->tid, 0);
		if (!name->number || is_main)
			name->number = profile_add_bytes(import->profile, header->comm.at,
							 header->comm.length);
		labels = import_set_label(import, labels, LABEL_PID, header->pid);
		labels = profile_set_label(import->profile, labels, LABEL_PROCESS,
					   profile_string(import->profile, name->number));
	}
	known->number = labels + 1;
	return labels;
}

// Sets the sample's event, and its weight if perf gave no period.
static struct error *weigh_sample(struct script *script, struct span name, union map_value *known)
{
	struct profile *profile = script->import->profile;
	struct sample *sample = &script->sample;
	if (!known->number) {
		struct event event = event_from_perf(profile, name);
		event.period = sample->weight;
		if (!sample->weight)
			event.unit = UNIT_EVENTS;
		struct error *err = import_add_event(script->import, &event, &sample->event);
		if (err)
			return err;
		known->number = sample->event + 1;
	}
	sample->event = known->number - 1;
	if (profile->events.items[sample->event].period != sample->weight)
		profile->events.items[sample->event].period = 0;
	sample->weight = MAX(sample->weight, 1);
	return NULL;
}

static struct error *finish_sample(struct script *script)
{
	struct import *import = script->import;
	uint64_t line = script->line;
	script->line = 0;
	if (!line)
		return NULL;
	struct span name = {script->event_name.items, script->event_name.count};
	uint64_t key = hash_span(name, 0);
	if (!script->frames.count) {
		if (!script->certain && !(name.length && map_find(&script->events, key))) {
			import_skip_line(import, line);
			return NULL;
		}
		struct frame unknown = frame_from_library(import->profile, span_of(""));
		VEC_PUSH(&script->frames, profile_add_frame(import->profile, &unknown));
	}
	import_reverse_frames(&script->frames);
	if (!name.length)
		name = span_of(event_descriptor(EVENT_SAMPLES)->name);
	struct error *err = weigh_sample(script, name, map_insert(&script->events, key));
	if (!err)
		err = import_add_stack(import, &script->frames, &script->sample.stack);
	if (!err)
		import_add_sample(import, script->sample);
	return err;
}

// --show-lost-events and its like print records that are no samples.
static void read_record(struct script *script, const struct perf_header *header)
{
	struct span rest = header->rest;
	uint64_t count;
	if (span_equals(header->event, "PERF_RECORD_LOST") &&
	    span_to_number(span_take_last_while(&rest, char_is_digit), 10, &count))
		profile_add_loss(script->import->profile, "perf's buffer was full", count);
}

static void start_sample(struct script *script, const struct perf_header *header)
{
	script->line = input_line_number(script->import->input);
	script->certain = header->certain;
	script->sample = (struct sample){.time_ns = header->time_ns,
					 .count = 1,
					 .weight = header->period,
					 .labels = find_labels(script, header)};
	script->frames.count = script->event_name.count = 0;
	VEC_APPEND(&script->event_name, header->event.at, header->event.length);
	// Without -g, the header ends in the one frame.
	struct perf_frame text;
	script->frames_in_headers =
		perf_frame_parse(header->rest, &text) &&
		(text.dso.length || (text.address.length > 5 && !script->frames_have_dso));
	if (script->frames_in_headers)
		add_frame(script, &text, identify_frame(script, &text));
}

// -F +srcline prints "file.c:12" or "libc.so[1a2b]" under a frame.
static bool is_source_line(struct span line)
{
	span_take_suffix(&line, " (inlined)");
	return span_ends_with(line, "]") ||
	       (span_take_last_while(&line, char_is_digit).length && span_ends_with(line, ":"));
}

// This accepts "11f0 main" and "ffffffff81407cc5 ...", but not the folded stack "add 5".
static bool is_bare_frame(const struct perf_frame *frame)
{
	bool is_name = frame->symbol.length && !char_is_digit(*frame->symbol.at) &&
		       !span_find(frame->symbol, " ");
	return frame->address.length > (is_name ? 2 : 5);
}

// With -F ip,sym there are no headers, and blank lines alone keep samples apart.
static struct error *start_bare_sample(struct script *script, struct span line)
{
	struct span none = {line.at, 0};
	struct perf_frame text;
	if (!perf_frame_parse(line, &text) || !is_bare_frame(&text))
		return NULL;
	struct error *err = finish_sample(script);
	start_sample(script, &(struct perf_header){none, none, none, none, none});
	return err;
}

static struct error *read_line(struct script *script, struct span line)
{
	struct import *import = script->import;
	// A header such as "dd 123 4.5: cycles: ..." also parses as a frame, but never as a frame
	// that was seen before.
	struct perf_frame text;
	bool is_frame = script->line && perf_frame_parse(line, &text) &&
			(text.dso.length || !script->frames_have_dso);
	uint64_t key = is_frame ? identify_frame(script, &text) : 0;
	const union map_value *known = is_frame ? map_find(&script->symbols, key) : NULL;
	struct perf_header header;
	if (known) {
		push_frames(script, known->number);
	} else if (perf_header_parse(line, &header) && (header.certain || *line.at != '#') &&
		   (!is_frame || header.tid.length || script->after_blank)) {
		struct error *err = finish_sample(script);
		if (span_starts_with(header.event, "PERF_RECORD_"))
			read_record(script, &header);
		else
			start_sample(script, &header);
		return err;
	} else if (is_frame) {
		add_frame(script, &text, key);
	} else if (script->line && !script->after_blank && is_source_line(line)) {
		return NULL;
	} else if (input_line_was_open(import->input)) {
		import_warn_cut(import, "line", input_line_number(import->input));
		script->line = script->after_blank || script->frames_in_headers ? script->line : 0;
	} else if (*line.at != '#') {
		import_skip_line(import, input_line_number(import->input));
		return script->after_blank ? finish_sample(script) : NULL;
	}
	return script->frames.count > IMPORT_MAX_DEPTH
		       ? import_check_depth(import, script->frames.count)
		       : NULL;
}

// Text without headers has a blank line in place of the first header, and then the first frame.
static bool starts_bare(struct span head)
{
	span_take_prefix(&head, "\xef\xbb\xbf");
	struct perf_frame frame;
	return !span_trim(span_take_until(&head, '\n')).length && span_starts_with(head, "\t") &&
	       perf_frame_parse(span_trim(span_take_until(&head, '\n')), &frame) &&
	       is_bare_frame(&frame);
}

static struct error *read_script(struct import *import)
{
	CLEANUP(script) struct script script = {.import = import};
	import_count_table(import, &script.symbols);
	import_count_table(import, &script.tasks);
	import_count_table(import, &script.events);
	import_count_table(import, &script.processes);
	VEC_RESERVE(&script.event_name, 1);
	bool bare = starts_bare(input_peek(import->input, 256));
	for (struct span line; input_line(import->input, &line);) {
		span_take_while(&line, char_is_blank);
		struct error *err =
			bare && script.after_blank ? start_bare_sample(&script, line) : NULL;
		if (!err && line.length)
			err = read_line(&script, line);
		if (err)
			return err;
		script.after_blank = !line.length;
	}
	if (script.line && !script.after_blank) {
		if (input_damage(import->input))
			return NULL;
		if (!script.frames.count && script.symbols.count) {
			import_warn_cut(import, "line", script.line);
			return NULL;
		}
	}
	return finish_sample(&script);
}

static bool has_line(struct span line, struct span next)
{
	struct perf_header header;
	struct perf_frame frame;
	if (*line.at == '#' || !perf_header_parse(line, &header))
		return false;
	if (header.certain)
		return true;
	if (!perf_frame_parse(header.rest.length ? header.rest : next, &frame))
		return false;
	return span_starts_with(frame.dso, "/") || span_starts_with(frame.dso, "[") ||
	       (is_bare_frame(&frame) && !span_find(next, ";"));
}

const struct importer perf_script_importer = {
	.description = "`perf script` text",
	.starts = starts_bare,
	.has_line = has_line,
	.read = read_script,
};
