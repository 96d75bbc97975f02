#include "runtime/hotspot/fields.h"

#include "base/alloc.h"
#include "symbolizer/hotspot/unsigned5.h"

#define MAX_TABLE_ITEMS (1 << 20)
#define ACC_STATIC 8

// Both give the indexes of the two symbols in place of their slots.

// Up to JDK 20: six 16-bit words. Each generic signature takes one more at the end of the table.
static struct declared_field next_in_array(struct reader *table)
{
	enum {
		INTERNAL = 0x400,
		GENERIC = 0x800,
		TAG_BITS = 2
	};
	uint32_t access = reader_le(table, 2), name = reader_le(table, 2);
	uint32_t signature = reader_le(table, 2);
	reader_bytes(table, 2);
	uint32_t offset = reader_le(table, 4) >> TAG_BITS;
	if (access & GENERIC && reader_left(table) >= 2)
		table->end -= 2;
	return (struct declared_field){name, signature, offset, access & ACC_STATIC,
				       access & INTERNAL};
}

static struct declared_field next_in_stream(struct reader *table, int bias)
{
	enum {
		INITIALIZED = 1,
		INJECTED = 2,
		GENERIC = 4,
		CONTENDED = 16
	};
	uint32_t name = unsigned5_read(table, bias), signature = unsigned5_read(table, bias);
	uint32_t offset = unsigned5_read(table, bias), access = unsigned5_read(table, bias);
	uint32_t flags = unsigned5_read(table, bias);
	for (int n = __builtin_popcount(flags & (INITIALIZED | GENERIC | CONTENDED)); n; n--)
		unsigned5_read(table, bias);
	return (struct declared_field){name, signature, offset, access & ACC_STATIC,
				       flags & INJECTED};
}

static uint64_t slot_of(uint64_t symbols, uint64_t index)
{
	return symbols && index ? symbols + 8 * index : 0;
}

void fields_read(const struct hotspot *jvm, const struct object_fields *layout, uint64_t klass,
		 struct declared_field_vec *ret)
{
	const struct memory *memory = hotspot_memory(jvm);
	bool is_stream = layout->field_stream.exists;
	int bias = hotspot_layout(jvm)->unsigned5_bias;
	uint64_t array = hotspot_read(jvm, klass, layout->field_array);
	size_t items = memory_integer(memory, array, 4);
	size_t size = MIN(items, MAX_TABLE_ITEMS) * (is_stream ? 1 : 2);
	CLEANUP(free) uint8_t *bytes = xmalloc(size + 1);
	if (!memory_read(memory, bytes, size, array + 4))
		return;

	struct reader table = reader_over(bytes, size);
	for (int counts = is_stream ? 2 : 0; counts; counts--)
		unsigned5_read(&table, bias);
	uint64_t pool = hotspot_read(jvm, klass, layout->pool) + hotspot_layout(jvm)->pool.size;
	while (reader_left(&table)) {
		struct declared_field field =
			is_stream ? next_in_stream(&table, bias) : next_in_array(&table);
		uint64_t symbols = field.is_injected ? layout->vm_symbols.offset : pool;
		field.name_slot = slot_of(symbols, field.name_slot);
		field.signature_slot = slot_of(symbols, field.signature_slot);
		if (!table.failed)
			VEC_PUSH(ret, field);
	}
}

// Up to JDK 10 the low bit marks a slot as a symbol.
static uint64_t symbol_in(const struct hotspot *jvm, uint64_t slot)
{
	return slot ? memory_word(hotspot_memory(jvm), slot) & ~1ULL : 0;
}

char *field_name(const struct hotspot *jvm, const struct declared_field *field)
{
	return hotspot_symbol(jvm, symbol_in(jvm, field->name_slot));
}

char field_type(const struct hotspot *jvm, const struct declared_field *field)
{
	uint64_t text =
		symbol_in(jvm, field->signature_slot) + hotspot_layout(jvm)->symbol.body.offset;
	char first = (char)memory_integer(hotspot_memory(jvm), text, 1);
	return strchr("BCDFIJSZL[", first) ? first : (char)0;
}
