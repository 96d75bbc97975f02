#include "symbolizer/python/layout.h"

#include "symbolizer/exports.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define OLDEST_MINOR 10
#define FIRST_MINOR_WITH_OFFSETS 13
#define NEWEST_MINOR 14

void python_exports_find(const struct memory *memory, uint64_t base, struct python_exports *exports)
{
	static const char *const names[] = {"_PyRuntime",     "Py_Version",   "PyCode_Type",
					    "PyUnicode_Type", "PyBytes_Type", "PyAIter_Check"};
	uint64_t *const places[] = {&exports->runtime,	  &exports->version,
				    &exports->code_type,  &exports->string_type,
				    &exports->bytes_type, &exports->new_in_3_10};
	uint64_t found[ARRAY_SIZE(names)];
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*memory};
	struct memory cached = memory_cached(&cache);
	exports_find(&cached, base, names, ARRAY_SIZE(names), found);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		*places[i] = *places[i] ?: found[i];
}

// CPython keeps these fixed through the releases of one minor version, on all 64-bit machines.
static const struct python_layout fixed_layouts[FIRST_MINOR_WITH_OFFSETS - OLDEST_MINOR] = {
	{
		.walk.scheme = PYTHON_CFRAME_EACH,
		.walk.thread = {.cframe = 48, .frame = 24, .cframe_previous = 8},
		.walk.frame = {.previous = 24, .code = 32, .position = 96},
		.walk.code = {.type = 8,
			      .file = 104,
			      .name = 112,
			      .qualified_name = 112,
			      .line_table = 120,
			      .first_line = 40},
		.interpreters = 32,
		.interpreter = {.next = 0, .threads = 8},
		.thread = {.next = 8, .interpreter = 16, .pthread = 176},
		.string = {.length = 16, .state = 32, .ascii_data = 48, .other_data = 72},
		.bytes = {.size = 16, .data = 32},
	},
	{
		.walk.scheme = PYTHON_CFRAME_PER_ENTRY,
		.walk.thread =
			{.cframe = 56, .frame = 8, .frame_in_cframe = true, .cframe_previous = 16},
		.walk.frame = {.previous = 48, .code = 32, .position = 56, .entry = 68},
		.walk.code = {.type = 8,
			      .file = 112,
			      .name = 120,
			      .qualified_name = 128,
			      .line_table = 136,
			      .first_line = 72},
		.interpreters = 40,
		.interpreter = {.next = 0, .threads = 16},
		.thread = {.next = 8, .interpreter = 16, .pthread = 152},
		.bytecode = 184,
		.string = {.length = 16, .state = 32, .ascii_data = 48, .other_data = 72},
		.bytes = {.size = 16, .data = 32},
	},
	{
		.walk.scheme = PYTHON_ENTRY_FRAMES,
		.walk.thread = {.cframe = 56, .frame = 0, .frame_in_cframe = true},
		.walk.frame = {.previous = 8, .code = 0, .position = 56, .entry = 70},
		.walk.code = {.type = 8,
			      .file = 112,
			      .name = 120,
			      .qualified_name = 128,
			      .line_table = 136,
			      .first_line = 68},
		.interpreters = 40,
		.interpreter = {.next = 0, .threads = 72},
		.thread = {.next = 8, .interpreter = 16, .pthread = 136},
		.bytecode = 192,
		.string = {.length = 16, .state = 32, .ascii_data = 40, .other_data = 56},
		.bytes = {.size = 16, .data = 32},
	},
};

#define DEBUG_COOKIE "xdebugpy"
#define DEBUG_FREE_THREADED 16
// BPF reads up to a word past the last field, and the size of that has to fit a byte too.
#define MAX_SMALL_OFFSET (UINT8_MAX - 8)

struct debug_offset {
	const char *name;   // in _Py_DebugOffsets
	uint16_t places[2]; // where that has it, in 3.13 and in 3.14
	size_t to, size;    // of our own member
};

#define INTO(member) \
	offsetof(struct python_layout, member), sizeof(((struct python_layout *)NULL)->member)

static const struct debug_offset debug_offsets[] = {
	{"runtime_state.interpreters_head", {40, 40}, INTO(interpreters)},
	{"interpreter_state.next", {64, 64}, INTO(interpreter.next)},
	{"interpreter_state.threads_head", {72, 72}, INTO(interpreter.threads)},
	{"thread_state.next", {168, 192}, INTO(thread.next)},
	{"thread_state.interp", {176, 200}, INTO(thread.interpreter)},
	{"thread_state.current_frame", {184, 208}, INTO(walk.thread.frame)},
	{"thread_state.thread_id", {192, 216}, INTO(thread.pthread)},
	{"interpreter_frame.previous", {232, 256}, INTO(walk.frame.previous)},
	{"interpreter_frame.executable", {240, 264}, INTO(walk.frame.code)},
	{"interpreter_frame.instr_ptr", {248, 272}, INTO(walk.frame.position)},
	{"interpreter_frame.owner", {264, 288}, INTO(walk.frame.entry)},
	{"code_object.filename", {280, 320}, INTO(walk.code.file)},
	{"code_object.name", {288, 328}, INTO(walk.code.name)},
	{"code_object.qualname", {296, 336}, INTO(walk.code.qualified_name)},
	{"code_object.linetable", {304, 344}, INTO(walk.code.line_table)},
	{"code_object.firstlineno", {312, 352}, INTO(walk.code.first_line)},
	{"code_object.co_code_adaptive", {344, 384}, INTO(bytecode)},
	{"pyobject.ob_type", {360, 408}, INTO(walk.code.type)},
	{"bytes_object.ob_size", {520, 600}, INTO(bytes.size)},
	{"bytes_object.ob_sval", {528, 608}, INTO(bytes.data)},
	{"unicode_object.state", {544, 624}, INTO(string.state)},
	{"unicode_object.length", {552, 632}, INTO(string.length)},
	{"unicode_object.asciiobject_size", {560, 640}, INTO(string.ascii_data)},
};

static struct error *read_debug_offsets(const struct memory *memory, uint64_t address,
					uint32_t minor, struct python_layout *layout)
{
	uint64_t words[96];
	if (!memory_read(memory, words, sizeof(words), address) ||
	    memcmp(words, DEBUG_COOKIE, strlen(DEBUG_COOKIE)) != 0)
		return error_create("_PyRuntime does not start with _Py_DebugOffsets");
	for (size_t i = 0; i < ARRAY_SIZE(debug_offsets); i++) {
		const struct debug_offset *field = &debug_offsets[i];
		uint64_t offset = words[field->places[minor - FIRST_MINOR_WITH_OFFSETS] / 8];
		if (offset > (field->size == 1 ? MAX_SMALL_OFFSET : UINT32_MAX))
			return error_create("its %s is out of range", field->name);
		memcpy((char *)layout + field->to, &offset, field->size);
	}
	layout->walk.scheme = PYTHON_ENTRY_FRAMES;
	layout->string.other_data = layout->string.ascii_data + 16;
	// There, `interned` has a byte to itself.
	if (minor >= 14 && words[DEBUG_FREE_THREADED / 8])
		layout->string.kind_shift = 8;
	return NULL;
}

static uint8_t size_to_hold(const uint8_t *offsets, size_t count)
{
	uint8_t last = 0;
	for (size_t i = 0; i < count; i++)
		last = MAX(last, offsets[i]);
	return (last + 8) & ~7;
}

static void complete_walk(struct python_layout *layout)
{
	struct python_config *walk = &layout->walk;
	walk->code_type = layout->exports.code_type;
	walk->string_hash = layout->string.length + 8;
	const uint8_t frame[] = {walk->frame.previous, walk->frame.code, walk->frame.position,
				 walk->frame.entry};
	const uint8_t code[] = {walk->code.type,       walk->code.file,
				walk->code.name,       walk->code.qualified_name,
				walk->code.line_table, walk->code.first_line};
	walk->frame.size = size_to_hold(frame, ARRAY_SIZE(frame));
	walk->code.size = size_to_hold(code, ARRAY_SIZE(code));
}

struct error *python_layout_read(const struct memory *memory, const struct python_exports *exports,
				 struct python_layout *ret)
{
	if (!exports->new_in_3_10)
		return error_create("it is older than Python 3.%d", OLDEST_MINOR);
	// This is PY_VERSION_HEX.
	uint32_t version = exports->version ? memory_integer(memory, exports->version, 4)
					    : 3 << 24 | OLDEST_MINOR << 16;
	uint32_t major = version >> 24, minor = version >> 16 & 0xff, micro = version >> 8 & 0xff;
	if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return error_create("it is Python %u.%u, and Smolder reads 3.%d to 3.%d", major,
				    minor, OLDEST_MINOR, NEWEST_MINOR);
	if (!exports->code_type || !exports->string_type || !exports->bytes_type)
		return error_create("it does not export its types");

	bool is_fixed = minor < FIRST_MINOR_WITH_OFFSETS;
	*ret = is_fixed ? fixed_layouts[minor - OLDEST_MINOR] : (struct python_layout){0};
	ret->exports = *exports;
	ret->minor = minor;
	ret->string.kind_shift = 2;
	snprintf(ret->version, sizeof(ret->version), exports->version ? "3.%u.%u" : "3.%u", minor,
		 micro);
	struct error *err =
		is_fixed ? NULL : read_debug_offsets(memory, exports->runtime, minor, ret);
	complete_walk(ret);
	return err;
}
