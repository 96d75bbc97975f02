#include "symbolizer/go/pclntab.h"

#include "base/alloc.h"
#include "base/reader.h"
#include "base/text.h"
#include "symbolizer/go/module.h"

// The largest programs have a few hundred thousand functions.
#define MAX_FUNCTIONS (4 << 20)
#define BLOCK_BYTES 2048
#define BLOCK_COUNT 16

// The runtime's PCDATA_InlTreeIndex and FUNCDATA_InlTree.
#define PCDATA_INLINED 2
#define FUNCDATA_INLINE_TREE 3
// How many inlined calls must make sense before a candidate counts as the base of their data.
#define CALLS_TO_CONFIRM 16

struct function_place {
	uint32_t start;	 // from the start of the code
	uint32_t offset; // of its _func
};

struct block {
	uint64_t address;
	size_t size; // 0 while it is unused
	uint8_t bytes[BLOCK_BYTES];
};

struct go_table {
	const struct elf_image *image;
	struct go_module module;
	uint64_t funcdata;		     // 0 if inlined calls cannot be read
	VEC(struct function_place) places;   // one more than there are functions
	size_t index_of_role[GO_ROLE_COUNT]; // plus 1, or 0
	uint8_t wrapper_id;
	struct block blocks[BLOCK_COUNT];
};

// Returns the file's bytes from the address to the end of their block.
static struct reader block_at(struct go_table *table, uint64_t address)
{
	struct block *block = &table->blocks[address / BLOCK_BYTES % BLOCK_COUNT];
	if (address - block->address >= block->size) {
		const struct segment *segment = image_segment_at(table->image, address);
		if (!segment)
			return reader_over(NULL, 0);
		const struct extent *extent = &segment->extent;
		uint64_t skipped = MIN(address % BLOCK_BYTES, address - extent->address);
		uint64_t offset = address - skipped - extent->address;
		block->address = address - skipped;
		block->size =
			MIN(BLOCK_BYTES - block->address % BLOCK_BYTES, extent->size - offset);
		if (!image_read(table->image, extent, offset, block->bytes, block->size)) {
			block->size = 0;
			return reader_over(NULL, 0);
		}
	}
	uint64_t skipped = address - block->address;
	return reader_over(block->bytes + skipped, block->size - skipped);
}

// Copies as many of the bytes as the file has, and returns a reader over them.
static struct reader read_at(struct go_table *table, uint64_t address, void *buffer, size_t size)
{
	size_t filled = 0;
	while (filled < size) {
		struct reader block = block_at(table, address + filled);
		size_t part = MIN(size - filled, reader_left(&block));
		if (!part)
			break;
		memcpy((uint8_t *)buffer + filled, block.at, part);
		filled += part;
	}
	return reader_over(buffer, filled);
}

static uint32_t read_u32(struct go_table *table, uint64_t address, uint32_t missing)
{
	uint32_t word;
	struct reader reader = read_at(table, address, &word, sizeof(word));
	return reader_left(&reader) == sizeof(word) ? word : missing;
}

// `offset` is from the header.
static bool read_text(struct go_table *table, uint64_t offset, struct symbol_name *ret)
{
	size_t length = 0, room = sizeof(ret->text) - 1;
	for (bool more = true; more && length < room;) {
		struct reader block = block_at(table, table->module.address + offset + length);
		size_t part =
			strnlen((const char *)block.at, MIN(reader_left(&block), room - length));
		memcpy(ret->text + length, block.at, part);
		length += part;
		more = part && part == reader_left(&block);
	}
	ret->text[length] = '\0';
	return length;
}

bool go_table_name(struct go_table *table, uint32_t name, struct symbol_name *ret)
{
	return read_text(table, table->module.header.names + name, ret);
}

bool go_table_file(struct go_table *table, const struct go_function *function, int32_t index,
		   struct symbol_name *ret)
{
	const struct go_header *header = &table->module.header;
	uint64_t place = header->units + 4 * ((uint64_t)function->unit + (uint32_t)index);
	uint32_t offset = read_u32(table, table->module.address + place, UINT32_MAX);
	return index >= 0 && offset != UINT32_MAX && read_text(table, header->files + offset, ret);
}

void go_table_range(const struct go_table *table, uint64_t *ret_start, uint64_t *ret_end)
{
	*ret_start = table->module.text + table->places.items[0].start;
	*ret_end = table->module.text + table->places.items[table->places.count - 1].start;
}

size_t go_table_count(const struct go_table *table)
{
	return table->places.count - 1;
}

// Leaves out the role. `ret_id` is the runtime's FuncID.
static bool read_function(struct go_table *table, size_t index, struct go_function *ret,
			  uint8_t *ret_id)
{
	const struct go_module *module = &table->module;
	const struct function_place *place = &table->places.items[index];
	uint64_t address = module->address + module->header.functions + place->offset;
	uint8_t bytes[44];
	struct reader reader = read_at(table, address, bytes, sizeof(bytes));
	*ret = (struct go_function){.start = module->text + place[0].start,
				    .end = module->text + place[1].start};
	ret->entry = module->text + reader_le(&reader, 4);
	ret->name = reader_le(&reader, 4);
	reader_bytes(&reader, 8); // args, deferreturn
	ret->frame_sizes = reader_le(&reader, 4);
	ret->files = reader_le(&reader, 4);
	ret->lines = reader_le(&reader, 4);
	uint64_t pcdata_count = reader_le(&reader, 4);
	ret->unit = reader_le(&reader, 4);
	reader_bytes(&reader, module->header.magic == GO_1_20_MAGIC ? 4 : 0); // startLine
	*ret_id = reader_u8(&reader);
	ret->flags = reader_u8(&reader);
	reader_u8(&reader);
	uint8_t funcdata_count = reader_u8(&reader);

	uint64_t pcdata = address + reader_offset(&reader), funcdata = pcdata + 4 * pcdata_count;
	ret->inline_tree = UINT32_MAX;
	if (pcdata_count > PCDATA_INLINED && funcdata_count > FUNCDATA_INLINE_TREE) {
		ret->inlined = read_u32(table, pcdata + 4UL * PCDATA_INLINED, 0);
		ret->inline_tree =
			read_u32(table, funcdata + 4UL * FUNCDATA_INLINE_TREE, UINT32_MAX);
	}
	return !reader.failed && ret->entry - ret->start <= 1 && ret->entry < ret->end;
}

bool go_table_function(struct go_table *table, size_t index, struct go_function *ret)
{
	uint8_t id;
	if (!read_function(table, index, ret, &id))
		return false;
	ret->role = id && id == table->wrapper_id ? GO_WRAPPER : GO_ORDINARY;
	for (int role = 0; role < GO_ROLE_COUNT; role++)
		if (table->index_of_role[role] == index + 1)
			ret->role = role;
	return true;
}

bool go_table_function_at(struct go_table *table, uint64_t address, struct go_function *ret)
{
	size_t count = VEC_COUNT_UP_TO(&table->places, start, address - table->module.text);
	return count && count < table->places.count && go_table_function(table, count - 1, ret);
}

bool go_table_function_with(struct go_table *table, enum go_role role, struct go_function *ret)
{
	size_t number = table->index_of_role[role];
	return number && go_table_function(table, number - 1, ret);
}

struct go_values go_values_start(struct go_table *table, const struct go_function *function,
				 uint32_t list)
{
	return (struct go_values){
		.table = table,
		.next = table->module.address + table->module.header.values + list,
		.limit = list ? function->end : function->entry,
		.start = function->entry,
		.end = function->entry,
		.value = -1,
	};
}

bool go_values_next(struct go_values *values)
{
	uint8_t bytes[10];
	struct reader reader = read_at(values->table, values->next, bytes, sizeof(bytes));
	uint32_t zigzag = reader_uleb(&reader), length = reader_uleb(&reader);
	bool is_first = values->start == values->end;
	if (reader.failed || (!zigzag && !is_first) || !length || values->end >= values->limit)
		return false;
	values->next += reader_offset(&reader);
	values->value = (int32_t)((uint32_t)values->value + (-(zigzag & 1) ^ zigzag >> 1));
	values->start = values->end;
	values->end += MIN((uint64_t)length * values->table->module.header.quantum,
			   values->limit - values->end);
	return true;
}

int32_t go_value_at(struct go_table *table, const struct go_function *function, uint32_t list,
		    uint64_t address)
{
	for (struct go_values values = go_values_start(table, function, list);
	     go_values_next(&values);)
		if (address < values.end)
			return values.value;
	return -1;
}

bool go_table_inlined_call(struct go_table *table, const struct go_function *function,
			   int32_t index, struct go_inlined_call *ret)
{
	if (!table->funcdata || index < 0 || function->inline_tree == UINT32_MAX)
		return false;
	bool is_old = table->module.header.magic == GO_1_18_MAGIC;
	uint8_t bytes[20];
	size_t size = is_old ? 20 : 16;
	struct reader reader =
		read_at(table, table->funcdata + function->inline_tree + size * index, bytes, size);
	reader_seek(&reader, is_old ? 2 : 0);
	uint8_t id = reader_u8(&reader);
	ret->is_wrapper = id && id == table->wrapper_id;
	reader_seek(&reader, is_old ? 12 : 4);
	ret->name = reader_le(&reader, 4);
	uint64_t offset = reader_le(&reader, 4);
	ret->call_site = function->entry + offset;
	return !reader.failed && offset < function->end - function->entry;
}

static bool read_places(struct go_table *table)
{
	const struct go_module *module = &table->module;
	uint64_t count = module->header.function_count;
	uint64_t address = module->address + module->header.functions;
	const struct segment *segment = image_segment_at(table->image, address);
	if (!count || count > MAX_FUNCTIONS || !segment || 8 * count > segment->extent.size)
		return false;
	// The last entry is only the end of the code.
	VEC_EXTEND(&table->places, count + 1);
	struct function_place *places = table->places.items;
	if (!image_read(table->image, &segment->extent, address - segment->extent.address, places,
			8 * count + 4))
		return false;
	for (size_t i = 0; i < count; i++)
		if (places[i].start > places[i + 1].start)
			return false;
	const struct segment *code = image_segment_at(table->image, module->text + places[0].start);
	return code && code->executable && module->text < UINT64_MAX - UINT32_MAX &&
	       places[count].start - places[0].start <= code->extent.size;
}

static enum go_role role_of_name(const char *name)
{
	static const char *const names[GO_ROLE_COUNT] = {
		[GO_GOEXIT] = "runtime.goexit",
		[GO_SYSTEMSTACK] = "runtime.systemstack",
		[GO_SYSTEMSTACK_SWITCH] = "runtime.systemstack_switch",
		[GO_ASMCGOCALL] = "runtime.asmcgocall",
		[GO_CGOCALLBACK] = "runtime.cgocallback",
		[GO_MORESTACK] = "runtime.morestack",
		[GO_MCALL] = "runtime.mcall",
	};
	for (int role = 0; role < GO_ROLE_COUNT; role++)
		if (names[role] && text_equals(name, names[role]))
			return role;
	return GO_ORDINARY;
}

// The numbers of FuncID change from release to release, but that of wrappers is always the highest.
// A function with a role is written in assembly, and can have a wrapper of the same name.
static void find_roles(struct go_table *table)
{
	struct go_function function;
	uint8_t id;
	CLEANUP(vec_free) struct u32_vec special = {0};
	for (size_t i = 0; i < go_table_count(table); i++) {
		if (!read_function(table, i, &function, &id))
			continue;
		table->wrapper_id = MAX(table->wrapper_id, id);
		if (function.flags & GO_ASM)
			VEC_PUSH(&special, i);
	}
	struct symbol_name name;
	VEC_FOREACH(index, &special)
		if (read_function(table, *index, &function, &id) && id != table->wrapper_id &&
		    go_table_name(table, function.name, &name) && role_of_name(name.text))
			table->index_of_role[role_of_name(name.text)] = *index + 1;

	// Until Go 1.20 on x86-64, the runtime plants the very entry of this function as a return
	// address, and a walk looks up the byte before a return address.
	size_t number = table->index_of_role[GO_SYSTEMSTACK_SWITCH];
	struct function_place *places = table->places.items;
	if (number > 1 && table->image->machine == EM_X86_64 &&
	    places[number - 1].start > places[number - 2].start)
		places[number - 1].start--;
}

// Returns whether the first inlined call of a function has a name, and a call site in the function
// itself.
static bool first_call_makes_sense(struct go_table *table, const struct go_function *function)
{
	const struct go_header *header = &table->module.header;
	struct go_inlined_call call;
	if (!go_table_inlined_call(table, function, 0, &call) || !call.name ||
	    call.name >= header->units - header->names)
		return false;
	uint32_t word = read_u32(table, table->module.address + header->names + call.name - 1, 0);
	return !(word & 0xff) && word & 0xff00 &&
	       go_value_at(table, function, function->inlined, call.call_site) == -1;
}

static void find_funcdata(struct go_table *table)
{
	struct go_function functions[CALLS_TO_CONFIRM];
	size_t count = 0;
	for (size_t i = 0; i < go_table_count(table) && count < CALLS_TO_CONFIRM; i++)
		count += go_table_function(table, i, &functions[count]) &&
			 functions[count].inlined && functions[count].inline_tree != UINT32_MAX;
	for (size_t i = 0; i < GO_FUNCDATA_CANDIDATES; i++) {
		table->funcdata = table->module.funcdata[i];
		size_t sensible = 0;
		for (size_t j = 0; j < count; j++)
			sensible += first_call_makes_sense(table, &functions[j]);
		// The name at offset 0 is a real one, but zeros anywhere would pass for it.
		if (4 * sensible > 3 * count)
			return;
	}
	table->funcdata = 0;
}

struct go_table *go_table_open(const struct elf_image *image)
{
	struct go_module module;
	if (!go_module_find(image, &module))
		return NULL;
	CLEANUP(go_table_destroy) struct go_table *table = xcalloc(1, sizeof(*table));
	table->image = image;
	table->module = module;
	if (!read_places(table))
		return NULL;
	find_roles(table);
	find_funcdata(table);
	return TAKE(table);
}

void go_table_destroy(struct go_table *table)
{
	if (!table)
		return;
	VEC_FREE(&table->places);
	free(table);
}
