#include "symbolizer/hotspot/method.h"

#include "base/alloc.h"
#include "symbolizer/hotspot/unsigned5.h"

#define HAS_LINE_TABLE 1
#define MAX_LINE_TABLE_BYTES (64 << 10)
#define LONG_LINE_ENTRY 0xff

static uint32_t identity_of(const struct hotspot *jvm, uint64_t class_name, uint64_t name_index)
{
	return hotspot_read(jvm, class_name, hotspot_layout(jvm)->symbol.hash) << 16 | name_index;
}

uint32_t method_identity(const struct hotspot *jvm, uint64_t address)
{
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t body = hotspot_read(jvm, address, layout->method.const_method);
	uint64_t pool = hotspot_read(jvm, body, layout->const_method.pool);
	uint64_t holder = hotspot_read(jvm, pool, layout->pool.holder);
	return identity_of(jvm, hotspot_read(jvm, holder, layout->klass.name),
			   hotspot_read(jvm, body, layout->const_method.name));
}

static char *pool_symbol(const struct hotspot *jvm, uint64_t pool, uint64_t index)
{
	uint64_t slot = pool + hotspot_layout(jvm)->pool.size + 8 * index;
	return index ? hotspot_symbol(jvm, memory_word(hotspot_memory(jvm), slot)) : NULL;
}

// An entry is one byte for small steps in bytecode and line, else two numbers.
static bool next_line(struct reader *table, int bias, uint32_t *bytecode_index, uint32_t *line)
{
	uint8_t entry = reader_u8(table);
	*bytecode_index +=
		entry == LONG_LINE_ENTRY ? unsigned5_read_signed(table, bias) : entry >> 3;
	*line += entry == LONG_LINE_ENTRY ? unsigned5_read_signed(table, bias) : entry & 7;
	return entry && !table->failed;
}

// The table follows the bytecodes. Only its terminator says where other tables begin.
static void read_lines(const struct hotspot *jvm, uint64_t body, struct java_method *method)
{
	const struct layout *layout = hotspot_layout(jvm);
	if (!(hotspot_read(jvm, body, layout->const_method.flags) & HAS_LINE_TABLE))
		return;
	uint64_t start =
		layout->const_method.size + hotspot_read(jvm, body, layout->const_method.code_size);
	uint64_t end = 8 * hotspot_read(jvm, body, layout->const_method.words);
	if (end <= start)
		return;
	size_t size = MIN(end - start, MAX_LINE_TABLE_BYTES);
	CLEANUP(free) uint8_t *bytes = xmalloc(size);
	if (!memory_read(hotspot_memory(jvm), bytes, size, body + start))
		return;
	struct reader table = reader_over(bytes, size);
	for (uint32_t index = 0, line = 0;
	     next_line(&table, layout->unsigned5_bias, &index, &line);)
		;
	method->lines_size = reader_offset(&table);
	method->lines = xmemdup(bytes, method->lines_size);
	method->unsigned5_bias = layout->unsigned5_bias;
}

struct java_method *method_read(const struct hotspot *jvm, uint64_t address)
{
	const struct layout *layout = hotspot_layout(jvm);
	uint64_t body = hotspot_read(jvm, address, layout->method.const_method);
	uint64_t pool = hotspot_read(jvm, body, layout->const_method.pool);
	uint64_t holder = hotspot_read(jvm, pool, layout->pool.holder);
	CLEANUP(method_destroy) struct java_method *method = xcalloc(1, sizeof(*method));
	uint64_t class_name = hotspot_read(jvm, holder, layout->klass.name);
	uint64_t name_index = hotspot_read(jvm, body, layout->const_method.name);
	method->address = address;
	method->identity = identity_of(jvm, class_name, name_index);
	method->class_name = hotspot_symbol(jvm, class_name);
	method->name = pool_symbol(jvm, pool, name_index);
	method->signature =
		pool_symbol(jvm, pool, hotspot_read(jvm, body, layout->const_method.signature));
	if (!method->class_name || !method->name || !method->signature ||
	    method->signature[0] != '(')
		return NULL;
	method->file = pool_symbol(jvm, pool,
				   hotspot_read(jvm, pool, layout->pool.source_file)
					   ?: hotspot_read(jvm, holder, layout->klass.source_file));
	read_lines(jvm, body, method);
	return TAKE(method);
}

void method_destroy(struct java_method *method)
{
	if (!method)
		return;
	free(method->class_name);
	free(method->name);
	free(method->signature);
	free(method->file);
	free(method->lines);
	free(method);
}

// The entries are in no set order: the nearest one at or before the bytecode counts.
uint32_t method_line(const struct java_method *method, uint32_t bytecode_index)
{
	struct reader table = reader_over(method->lines, method->lines_size);
	uint32_t best_index = 0, best_line = 0;
	for (uint32_t index = 0, line = 0;
	     next_line(&table, method->unsigned5_bias, &index, &line);) {
		if (index == bytecode_index)
			return line;
		if (index < bytecode_index && index >= best_index) {
			best_index = index;
			best_line = line;
		}
	}
	return best_line;
}
