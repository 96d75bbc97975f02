#include "runtime/python/frames.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/messages.h"
#include "symbolizer/python/code.h"

// A program can compile new code for as long as it runs.
#define MAX_KNOWN_BYTES (8 << 20)

void python_frames_clear(struct python_frames *known)
{
	MAP_FOREACH(entry, &known->codes)
		python_code_destroy(entry->value.pointer);
	map_clear(&known->codes);
	known->bytes = 0;
}

static const struct python_code *find_code(struct python_frames *known, const struct raw_frame *raw)
{
	uint32_t identity = RAW_PYTHON_IDENTITY(raw->tag);
	uint64_t key = hash_seeded(&raw->address, sizeof(raw->address), identity);
	struct python_code *code = map_get(&known->codes, key);
	if (code)
		return code;
	code = python_code_read(&known->memory, known->layout, raw->address, identity);
	if (!code && known->parent_memory.read)
		code = python_code_read(&known->parent_memory, known->layout, raw->address,
					identity);
	if (!code)
		return NULL;
	if (known->bytes > MAX_KNOWN_BYTES)
		python_frames_clear(known);
	known->bytes +=
		sizeof(*code) + strlen(code->name) + strlen(code->file) + code->line_table.capacity;
	return map_insert(&known->codes, key)->pointer = code;
}

// Many functions are called `run` or `<module>`, so a frame's name starts with that of its file.
static char *spell(const struct python_code *code)
{
	const char *const frozen = "<frozen ";
	const char *file = text_basename(code->file);
	if (text_starts_with(file, frozen)) {
		const char *module = file + strlen(frozen);
		return xasprintf("%.*s.py:%s", (int)strcspn(module, ">"), module, code->name);
	}
	// Every package has these two, so they keep their folder.
	if (file > code->file &&
	    text_matches_any(file, (const char *const[]){"__init__.py", "__main__.py", NULL}))
		for (file--; file > code->file && file[-1] != '/';)
			file--;
	return xasprintf("%s:%s", file, code->name);
}

// From 3.13 on, a frame of the interpreter's own checks what an __init__ returns.
static bool is_shim(const struct python_code *code)
{
	return text_equals(code->file, "__init__") && text_equals(code->name, "__init__");
}

bool python_frames_add(struct python_frames *known, const struct raw_frame *raw,
		       struct profile *profile, struct u32_vec *frames)
{
	if (RAW_KIND(raw->tag) == RAW_GAP) {
		VEC_PUSH(frames, profile_add_marker(profile, MARKER_NATIVE_GAP));
		return true;
	}
	const struct python_code *code = find_code(known, raw);
	if (code && is_shim(code))
		return true;
	CLEANUP(free) char *name = code ? spell(code) : NULL;
	struct frame_text text = {.name = name ?: MARKER_UNKNOWN, .kind = FRAME_PYTHON};
	if (code) {
		text.file = code->file;
		text.line = python_code_line(code, known->layout, RAW_PYTHON_POSITION(raw->tag));
	}
	VEC_PUSH(frames, profile_add_frame_text(profile, &text));
	return code;
}
