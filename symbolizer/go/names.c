#include "symbolizer/go/names.h"

#include <string.h>

// A damaged table can have a call that is inlined into itself.
#define MAX_INLINING_DEPTH 256

bool go_find_function(struct go_table *table, uint64_t address, struct intern *strings,
		      struct elf_frame *ret)
{
	struct go_function function;
	struct symbol_name name;
	if (!go_table_function_at(table, address, &function) ||
	    !go_table_name(table, function.name, &name))
		return false;
	*ret = (struct elf_frame){intern_string(strings, name.text)};
	return true;
}

struct naming {
	struct go_table *table;
	struct go_function function;
	bool lines;
	struct intern *strings;
	struct elf_frames *frames;
};

// Puts the frame before all others. If there are too many, the innermost frame is dropped.
static void add_caller(const struct naming *naming, uint32_t name, uint64_t address)
{
	struct go_table *table = naming->table;
	const struct go_function *function = &naming->function;
	struct symbol_name text;
	if (!go_table_name(table, name, &text))
		return;
	struct elf_frame frame = {intern_string(naming->strings, text.text)};
	if (naming->lines) {
		int32_t file = go_value_at(table, function, function->files, address);
		int32_t line = go_value_at(table, function, function->lines, address);
		if (go_table_file(table, function, file, &text))
			frame.file = intern_string(naming->strings, text.text);
		frame.line = MAX(line, 0);
	}
	struct elf_frames *frames = naming->frames;
	frames->count = MIN(frames->count + 1, ARRAY_SIZE(frames->items));
	memmove(frames->items + 1, frames->items, (frames->count - 1) * sizeof(frame));
	frames->items[0] = frame;
}

bool go_find_frames(struct go_table *table, uint64_t address, bool lines, struct intern *strings,
		    struct elf_frames *ret)
{
	struct naming naming = {.table = table, .lines = lines, strings, ret};
	const struct go_function *function = &naming.function;
	if (!go_table_function_at(table, address, &naming.function))
		return false;
	ret->count = 0;
	for (int depth = 0; depth < MAX_INLINING_DEPTH; depth++) {
		struct go_inlined_call call;
		int32_t index = go_value_at(table, function, function->inlined, address);
		if (!go_table_inlined_call(table, function, index, &call))
			break;
		if (!call.is_wrapper)
			add_caller(&naming, call.name, address);
		address = call.call_site;
	}
	// The last two never called anything: the runtime puts them on the stack as return
	// addresses.
	if (function->role != GO_WRAPPER && function->role != GO_GOEXIT &&
	    function->role != GO_SYSTEMSTACK_SWITCH)
		add_caller(&naming, function->name, address);
	return true;
}
