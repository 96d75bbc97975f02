// Reads the maps that bpftrace prints, keyed by stacks, leaf first, and by other values:
//
//     @name[
//         leaf+12
//         caller+34
//     , comm]: 56
#include "format/import/names.h"
#include "format/import/tally.h"

struct maps {
	struct import *import;
	struct tally tally;
	// The entry being read.
	bool open;
	uint64_t line;
	uint32_t name;
	struct u32_vec keys, frames;
};

static void cleanup_maps(struct maps *maps)
{
	tally_clear(&maps->tally);
	VEC_FREE(&maps->keys);
	VEC_FREE(&maps->frames);
}

static bool is_name_char(char c)
{
	return c == '_' || char_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool take_opening(struct span *line, struct span *name)
{
	struct span rest = *line;
	if (!span_take_prefix(&rest, "@"))
		return false;
	*name = span_take_while(&rest, is_name_char);
	if (!span_take_prefix(&rest, "["))
		return false;
	*line = rest;
	return true;
}

// hist() and stats() close an entry without a count. `*count` is then negative.
static bool take_closing(struct span *line, long double *count)
{
	const char *bracket = span_find_last(*line, ']');
	if (!bracket)
		return false;
	struct span value = span_between(bracket + 1, span_end(*line));
	// A C++ name may have "]::" in it, as in name[abi:cxx11]::method.
	if (!span_take_prefix(&value, ":") || span_starts_with(value, ":"))
		return false;
	if (!span_to_count(span_trim(value), count))
		*count = -1;
	line->length = bracket - line->at;
	return true;
}

static bool has_line(struct span line, UNUSED struct span next)
{
	struct span name;
	return take_opening(&line, &name);
}

static void add_keys(struct maps *maps, struct span text)
{
	struct profile *profile = maps->import->profile;
	while (text.length && maps->keys.count <= IMPORT_MAX_DEPTH) {
		struct span key = span_trim(span_take_until(&text, ','));
		struct frame frame = {.name = profile_add_bytes(profile, key.at, key.length),
				      .kind = FRAME_MARKER};
		if (key.length)
			VEC_PUSH(&maps->keys, profile_add_frame(profile, &frame));
	}
}

// A frame is "name+12", "0x7f12", or with stack_mode=perf "ffff81 name+12 (module)".
static void add_frame(struct maps *maps, struct span line)
{
	struct profile *profile = maps->import->profile;
	struct span rest = line, address = span_take_while(&rest, char_is_hex);
	bool has_address = address.length > 5 && span_take_while(&rest, char_is_blank).length;
	struct span library = span_of("");
	if (has_address) {
		line = rest;
		const char *module = span_ends_with(line, ")") ? span_find(line, " (") : NULL;
		if (module) {
			library = library_from_path(span_between(module + 2, span_end(line) - 1));
			line.length = module - line.at;
		}
	}
	rest = line;
	if (span_take_last_while(&rest, char_is_digit).length && span_take_suffix(&rest, "+"))
		line = rest;
	struct frame frame = frame_from_library(profile, library);
	if (!span_starts_with(line, "0x")) {
		frame = frame_from_name(profile, line);
		frame.library = profile_add_bytes(profile, library.at, library.length);
		frame_split_parameters(profile, &frame);
	}
	if (has_address && address.length == 16 && span_starts_with(address, "ffff"))
		frame.kind = FRAME_KERNEL;
	VEC_PUSH(&maps->frames, profile_add_frame(profile, &frame));
}

// Each map becomes an event, and the keys that are not stacks become root frames.
static struct error *add_entry(struct maps *maps, long double count)
{
	struct import *import = maps->import;
	import_reverse_frames(&maps->frames);
	VEC_APPEND(&maps->keys, maps->frames.items, maps->frames.count);
	if (!maps->keys.count)
		VEC_PUSH(&maps->keys, profile_add_marker(import->profile, MARKER_UNKNOWN));
	struct event event = {maps->name ? profile_string(import->profile, maps->name)
					 : event_descriptor(EVENT_SAMPLES)->name};
	uint32_t index, stack;
	struct error *err = import_add_event(import, &event, &index);
	if (!err)
		err = import_add_stack(import, &maps->keys, &stack);
	if (!err)
		tally_add(&maps->tally, index, stack, count);
	return err;
}

static struct error *read_line(struct maps *maps, struct span line)
{
	struct import *import = maps->import;
	struct span name;
	bool opens = take_opening(&line, &name);
	if (opens) {
		if (maps->open) // the entry before it lost its end
			import_skip_line(import, maps->line);
		maps->line = input_line_number(import->input);
		maps->open = true;
		maps->name = profile_add_bytes(import->profile, name.at, name.length);
		maps->keys.count = maps->frames.count = 0;
	}
	long double count = -1;
	bool closes = maps->open && take_closing(&line, &count);
	if (opens || closes || (maps->open && *line.at == ','))
		add_keys(maps, line);
	else if (maps->open)
		add_frame(maps, line);
	if (closes ? count < 0 : !maps->open && !span_starts_with(line, "Attach"))
		import_skip_line(import, input_line_number(import->input));
	maps->open &= !closes;
	return count >= 0 ? add_entry(maps, count)
			  : import_check_depth(import, maps->frames.count + maps->keys.count);
}

static struct error *read_maps(struct import *import)
{
	CLEANUP(maps) struct maps maps = {.import = import};
	import_count_table(import, &maps.tally.places);
	for (struct span line; input_line(import->input, &line);) {
		struct error *err = line.length ? read_line(&maps, span_trim(line)) : NULL;
		if (err)
			return err;
	}
	if (maps.open)
		import_warn_cut(import, "line", input_line_number(import->input));
	return tally_finish(&maps.tally, import);
}

const struct importer bpftrace_importer = {
	.description = "bpftrace's maps",
	.has_line = has_line,
	.read = read_maps,
};
