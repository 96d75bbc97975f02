// Reads folded stacks such as "root;caller;leaf 12", as FlameGraph, bcc and async-profiler write
// them.
#include "base/hash.h"
#include "format/import/names.h"
#include "format/import/tally.h"

#include <inttypes.h>

// A line at the top of the file, such as "Load test 3", which may be a title or a stack of one
// frame.
struct ambiguous_line {
	uint32_t frame;
	uint64_t line;
	long double count;
};

struct folded {
	struct import *import;
	uint32_t event;
	struct map known_frames; // by the hash of their text
	struct map roots;
	struct u32_vec frames;
	struct tally tally;
	VEC(struct ambiguous_line) ambiguous_lines;
	uint64_t lines, lines_with_two_counts;
};

static void cleanup_folded(struct folded *folded)
{
	map_clear(&folded->known_frames);
	map_clear(&folded->roots);
	VEC_FREE(&folded->frames);
	VEC_FREE(&folded->ambiguous_lines);
	tally_clear(&folded->tally);
}

static bool is_count_char(char c)
{
	return !char_is_blank(c) && c != ';';
}

// Takes the count off the end of the line.
static bool take_count(struct span *line, long double *count)
{
	return span_to_count(span_take_last_while(line, is_count_char), count) &&
	       span_take_last_while(line, char_is_blank).length && line->length;
}

static bool is_comment(struct span line)
{
	return span_starts_with(line, "#") && !span_find(line, ";");
}

static bool could_be_prose(struct span stack)
{
	return !span_find(stack, ";") && !span_find(stack, "::") && !span_starts_with(stack, "[") &&
	       (span_find(stack, " ") || span_ends_with(stack, ":"));
}

static bool has_line(struct span line, UNUSED struct span next)
{
	long double count;
	return !is_comment(line) && take_count(&line, &count) && !could_be_prose(line);
}

static uint32_t find_frame(struct folded *folded, struct span name)
{
	struct profile *profile = folded->import->profile;
	union map_value *known =
		map_insert(&folded->known_frames, hash_bytes(name.at, name.length));
	if (!known->number) {
		struct frame frame = frame_from_name(profile, name);
		known->number = profile_add_frame(profile, &frame);
	}
	return known->number;
}

static struct error *add_stack(struct folded *folded, struct span text, long double count)
{
	folded->frames.count = 0;
	while (text.length && folded->frames.count <= IMPORT_MAX_DEPTH) {
		struct span name = span_take_until(&text, ';');
		// The semicolon in perf-map-agent's Lpkg/Class;::method does not separate two
		// frames.
		if (span_starts_with(name, "L") &&
		    (span_starts_with(text, "::") || span_starts_with(text, ".")))
			name = span_between(name.at, span_end(span_take_until(&text, ';')));
		VEC_PUSH(&folded->frames, find_frame(folded, name));
	}
	uint32_t stack;
	struct error *err = import_add_stack(folded->import, &folded->frames, &stack);
	if (err)
		return err;
	map_insert(&folded->roots, folded->frames.items[0]);
	tally_add(&folded->tally, folded->event, stack, count);
	return NULL;
}

static struct error *read_line(struct folded *folded, struct span line)
{
	struct import *import = folded->import;
	uint64_t number = input_line_number(import->input);
	bool open = input_line_was_open(import->input);
	long double count, other;
	if (!line.length || is_comment(line))
		return NULL;
	if (!take_count(&line, &count) || (open && input_damage(import->input))) {
		if (open)
			import_warn_cut(import, "line", number);
		else
			import_skip_line(import, number);
		return NULL;
	}
	if (!folded->lines && could_be_prose(line)) {
		VEC_PUSH(&folded->ambiguous_lines, {find_frame(folded, line), number, count});
		import->other_memory += sizeof(struct ambiguous_line);
		return NULL;
	}
	struct span rest = line;
	folded->lines++;
	folded->lines_with_two_counts += take_count(&rest, &other);
	return add_stack(folded, line, count);
}

// An ambiguous line is a stack if other stacks start with its frame.
static void resolve_ambiguous_lines(struct folded *folded)
{
	struct import *import = folded->import;
	VEC_FOREACH(ambiguous, &folded->ambiguous_lines) {
		if (map_find(&folded->roots, ambiguous->frame))
			tally_add(&folded->tally, folded->event,
				  profile_add_stack(import->profile, &ambiguous->frame, 1),
				  ambiguous->count);
		else
			import_skip_line(import, ambiguous->line);
	}
}

static struct error *read_folded(struct import *import)
{
	CLEANUP(folded) struct folded folded = {.import = import};
	import_count_table(import, &folded.known_frames);
	import_count_table(import, &folded.roots);
	import_count_table(import, &folded.tally.places);
	struct event event = event_from_descriptor(event_descriptor(EVENT_SAMPLES));
	struct error *err = import_add_event(import, &event, &folded.event);
	for (struct span line; !err && input_line(import->input, &line);)
		err = read_line(&folded, span_trim(line));
	if (err)
		return err;
	resolve_ambiguous_lines(&folded);
	if (folded.lines > 1 && folded.lines_with_two_counts == folded.lines)
		profile_warn(import->profile,
			     "%s has two numbers on every line, as a differential profile does: "
			     "the second number was taken as the count; `smolder diff` compares "
			     "two profiles",
			     import->name);
	return tally_finish(&folded.tally, import);
}

const struct importer folded_importer = {
	.description = "folded stacks",
	.has_line = has_line,
	.read = read_folded,
};
