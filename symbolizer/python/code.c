#include "symbolizer/python/code.h"

#include "base/alloc.h"
#include "base/unicode.h"
#include "symbolizer/python/lines.h"

// A longer name or path is cut, and a function with a longer table has no lines.
#define MAX_STRING_LENGTH 4096
#define MAX_LINE_TABLE_BYTES (1 << 20)
#define REPLACEMENT_CHARACTER 0xfffd

static bool has_type(const struct memory *memory, const struct python_layout *layout,
		     uint64_t object, uint64_t type)
{
	return memory_word(memory, object + layout->walk.code.type) == type;
}

// A byte of a path that is not valid UTF-8 is a lone surrogate in Python.
static char *encode_utf8(struct reader characters, size_t width)
{
	struct byte_vec text = {0};
	while (reader_left(&characters)) {
		uint32_t code = reader_le(&characters, width);
		if (!code || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
			code = REPLACEMENT_CHARACTER;
		char bytes[UNICODE_MAX_UTF8_SIZE];
		size_t size = unicode_put(code, bytes);
		VEC_APPEND(&text, (uint8_t *)bytes, size);
	}
	VEC_PUSH(&text, 0);
	return (char *)text.items;
}

// The strings of a code object are compact, which means that their characters follow the header.
static char *read_string(const struct memory *memory, const struct python_layout *layout,
			 uint64_t string)
{
	uint64_t state = memory_integer(memory, string + layout->string.state, 4) >>
			 layout->string.kind_shift;
	size_t width = state & 7;
	bool is_compact = state & 8, is_ascii = state & 16;
	if (!has_type(memory, layout, string, layout->exports.string_type) || !is_compact ||
	    (width != 1 && width != 2 && width != 4))
		return NULL;
	uint64_t length = memory_word(memory, string + layout->string.length);
	size_t size = MIN(length, MAX_STRING_LENGTH) * width;
	uint8_t characters[4 * MAX_STRING_LENGTH];
	uint64_t data = string + (is_ascii ? layout->string.ascii_data : layout->string.other_data);
	if (size && !memory_read(memory, characters, size, data))
		return NULL;
	return encode_utf8(reader_over(characters, size), width);
}

static void read_line_table(const struct memory *memory, const struct python_layout *layout,
			    uint64_t bytes, struct byte_vec *table)
{
	uint64_t size = memory_word(memory, bytes + layout->bytes.size);
	if (!has_type(memory, layout, bytes, layout->exports.bytes_type) || !size ||
	    size > MAX_LINE_TABLE_BYTES)
		return;
	VEC_RESERVE(table, size);
	if (memory_read(memory, table->items, size, bytes + layout->bytes.data))
		table->count = size;
}

struct python_code *python_code_read(const struct memory *memory,
				     const struct python_layout *layout, uint64_t address,
				     uint32_t identity)
{
	const struct python_config *walk = &layout->walk;
	struct python_object object = {0};
	if (!memory_read(memory, &object, walk->code.size, address))
		return NULL;
	// The name can have been hashed since the sample.
	uint64_t hash =
		memory_word(memory, python_field(&object, walk->code.name) + walk->string_hash);
	if (python_code_identity(walk, &object, hash) != identity &&
	    python_code_identity(walk, &object, PYTHON_NO_HASH) != identity)
		return NULL;

	CLEANUP(python_code_destroy) struct python_code *code = xcalloc(1, sizeof(*code));
	code->name = read_string(memory, layout, python_field(&object, walk->code.qualified_name));
	code->file = read_string(memory, layout, python_field(&object, walk->code.file));
	code->first_line = python_field(&object, walk->code.first_line);
	if (walk->reads_positions)
		read_line_table(memory, layout, python_field(&object, walk->code.line_table),
				&code->line_table);
	return code->name && code->file ? TAKE(code) : NULL;
}

void python_code_destroy(struct python_code *code)
{
	if (!code)
		return;
	free(code->name);
	free(code->file);
	VEC_FREE(&code->line_table);
	free(code);
}

uint32_t python_code_line(const struct python_code *code, const struct python_layout *layout,
			  uint32_t position)
{
	int64_t offset = layout->walk.scheme == PYTHON_CFRAME_EACH
				 ? 2 * ((int64_t)position - 1)
				 : (int64_t)position - (int64_t)layout->bytecode;
	if (!code->line_table.count)
		return 0;
	// The frame has not run its first instruction yet.
	if (offset == -2)
		return code->first_line;
	return python_line_at(reader_over(code->line_table.items, code->line_table.count),
			      layout->minor, code->first_line, offset);
}
