#include "symbolizer/hotspot/vmstructs.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "symbolizer/exports.h"

#include <errno.h>

#define MAX_ROWS 8192
#define MAX_NAME 128
#define SIZE_SHIFT 56 // a field's entry holds its size above its offset

enum space {
	SPACE_FIELD,
	SPACE_TYPE,
	SPACE_CONSTANT,
	SPACE_FLAG,
};

// Of the 3,000 names only hashes are kept, because an agent follows many JVMs.
struct entry {
	uint64_t key;
	uint64_t value;
};

struct vmstructs {
	VEC(struct entry) entries;
	size_t sorted; // how many of them lookups see
	struct string_vec *warnings;
};

// libjvm exports where each table is, the size of a row, and the offset of each column.
#define EXPORTS(ROW) \
	ROW(Types) \
	ROW(TypeEntryArrayStride) \
	ROW(TypeEntryTypeNameOffset) \
	ROW(TypeEntrySizeOffset) \
	ROW(Structs) \
	ROW(StructEntryArrayStride) \
	ROW(StructEntryTypeNameOffset) \
	ROW(StructEntryFieldNameOffset) \
	ROW(StructEntryTypeStringOffset) \
	ROW(StructEntryIsStaticOffset) \
	ROW(StructEntryOffsetOffset) \
	ROW(StructEntryAddressOffset) \
	ROW(IntConstants) \
	ROW(IntConstantEntryArrayStride) \
	ROW(IntConstantEntryNameOffset) \
	ROW(IntConstantEntryValueOffset) \
	ROW(LongConstants) \
	ROW(LongConstantEntryArrayStride) \
	ROW(LongConstantEntryNameOffset) \
	ROW(LongConstantEntryValueOffset)
#define EXPORT_INDEX(name) name,
#define EXPORT_NAME(name) "gHotSpotVM" #name,

enum export {
	EXPORTS(EXPORT_INDEX) EXPORT_COUNT
};

struct loader {
	struct vmstructs *tables;
	struct memory memory;
	uint64_t exports[EXPORT_COUNT];
};

static int compare_entries(const void *a, const void *b)
{
	return COMPARE(((const struct entry *)a)->key, ((const struct entry *)b)->key);
}

static const struct entry *find(const struct vmstructs *tables, enum space space, const char *names)
{
	for (const char *name = names, *end; tables->sorted; name = end + 1) {
		end = strchrnul(name, '|');
		struct entry wanted = {hash_seeded(name, end - name, space)};
		const struct entry *entry = bsearch(&wanted, tables->entries.items, tables->sorted,
						    sizeof(wanted), compare_entries);
		if (entry || !*end)
			return entry;
	}
	return NULL;
}

static void add(struct vmstructs *tables, enum space space, const char *name, uint64_t value)
{
	VEC_PUSH(&tables->entries, {hash_seeded(name, strlen(name), space), value});
}

static void publish(struct vmstructs *tables)
{
	VEC_SORT(&tables->entries, compare_entries);
	tables->sorted = tables->entries.count;
}

static uint64_t cell(const struct loader *loader, uint64_t row, enum export column, size_t size)
{
	return memory_integer(&loader->memory, row + loader->exports[column], size);
}

// Returns false for a null pointer, which ends a table. A name that is too long becomes "".
static bool text_cell(const struct loader *loader, uint64_t row, enum export column,
		      char text[MAX_NAME])
{
	uint64_t address = cell(loader, row, column, 8);
	text[0] = '\0';
	if (address)
		memory_string(&loader->memory, address, text, MAX_NAME);
	return address;
}

// A table of names and numbers. Its stride and its two columns follow `table` in EXPORTS.
static void read_numbers(struct loader *loader, enum export table, enum space space, size_t size)
{
	uint64_t row = loader->exports[table];
	char name[MAX_NAME];
	for (int i = 0; i < MAX_ROWS && text_cell(loader, row, table + 2, name); i++) {
		uint64_t value = cell(loader, row, table + 3, size);
		add(loader->tables, space, name, size == 4 ? (uint64_t)(int32_t)value : value);
		row += loader->exports[table + 1];
	}
}

static uint64_t size_of_type(const struct vmstructs *tables, const char *type)
{
	if (strchr(type, '*'))
		return 8;
	while (text_starts_with(type, "const ") || text_starts_with(type, "volatile "))
		type = strchr(type, ' ') + 1;
	uint64_t size = vmstructs_type_size(tables, type);
	return size <= UINT8_MAX ? size : 0;
}

static void read_fields(struct loader *loader)
{
	struct vmstructs *tables = loader->tables;
	uint64_t row = loader->exports[Structs];
	char owner[MAX_NAME], field[MAX_NAME], type[MAX_NAME], name[2 * MAX_NAME + 2];
	for (int i = 0; i < MAX_ROWS && text_cell(loader, row, StructEntryTypeNameOffset, owner);
	     i++, row += loader->exports[StructEntryArrayStride]) {
		text_cell(loader, row, StructEntryFieldNameOffset, field);
		text_cell(loader, row, StructEntryTypeStringOffset, type);
		bool is_static = cell(loader, row, StructEntryIsStaticOffset, 4);
		uint64_t offset =
			cell(loader, row,
			     is_static ? StructEntryAddressOffset : StructEntryOffsetOffset, 8);
		if (offset >> SIZE_SHIFT)
			continue;
		snprintf(name, sizeof(name), "%s::%s", owner, field);
		add(tables, SPACE_FIELD, name, offset | size_of_type(tables, type) << SIZE_SHIFT);
	}
}

// The type is called Flag in JDK 8. layout.c checks that these fields exist.
static void read_flags(struct loader *loader)
{
	struct vmstructs *tables = loader->tables;
	const struct memory *memory = &loader->memory;
	uint64_t row =
		vm_field_read(memory, 0, vmstructs_field(tables, "JVMFlag::flags|Flag::flags"));
	uint64_t count = vm_field_read(memory, 0,
				       vmstructs_field(tables, "JVMFlag::numFlags|Flag::numFlags"));
	uint64_t stride = vmstructs_type_size(tables, "JVMFlag|Flag");
	struct vm_field name = vmstructs_field(tables, "JVMFlag::_name|Flag::_name");
	struct vm_field value = vmstructs_field(tables, "JVMFlag::_addr|Flag::_addr");
	for (uint64_t i = 0; i < MIN(count, MAX_ROWS); i++, row += stride) {
		char text[MAX_NAME];
		if (memory_string(memory, vm_field_read(memory, row, name), text, sizeof(text)))
			add(tables, SPACE_FLAG, text, memory_word(memory, row + value.offset));
	}
}

static struct error *read_exports(struct loader *loader, uint64_t libjvm)
{
	static const char *const names[] = {EXPORTS(EXPORT_NAME)};
	exports_find(&loader->memory, libjvm, names, EXPORT_COUNT, loader->exports);
	for (size_t i = 0; i < EXPORT_COUNT; i++) {
		if (!loader->exports[i]) {
			struct error *err = error_create(
				"its libjvm.so does not export %s, so it is not a HotSpot JVM",
				names[i]);
			// A library whose segments are still being mapped exports nothing at all.
			uint64_t entry = 0;
			exports_find(&loader->memory, libjvm, (const char *[]){"JNI_CreateJavaVM"},
				     1, &entry);
			err->errnum = entry ? 0 : EAGAIN;
			return err;
		}
		loader->exports[i] = memory_word(&loader->memory, loader->exports[i]);
	}
	return NULL;
}

struct error *vmstructs_read(const struct memory *memory, uint64_t libjvm, struct vmstructs **ret)
{
	CLEANUP(vmstructs_destroy) struct vmstructs *tables = xcalloc(1, sizeof(*tables));
	tables->warnings = xcalloc(1, sizeof(*tables->warnings));
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*memory};
	struct loader loader = {tables, memory_cached(&cache)};
	struct error *err = read_exports(&loader, libjvm);
	if (err)
		return err;

	read_numbers(&loader, Types, SPACE_TYPE, 8);
	publish(tables);
	read_fields(&loader);
	publish(tables);
	read_numbers(&loader, IntConstants, SPACE_CONSTANT, 4);
	read_numbers(&loader, LongConstants, SPACE_CONSTANT, 8);
	read_flags(&loader);
	publish(tables);
	*ret = TAKE(tables);
	return NULL;
}

void vmstructs_destroy(struct vmstructs *tables)
{
	if (!tables)
		return;
	VEC_FREE(&tables->entries);
	VEC_FOREACH(warning, tables->warnings)
		free((char *)*warning);
	VEC_FREE(tables->warnings);
	free(tables->warnings);
	free(tables);
}

struct vm_field vmstructs_field(const struct vmstructs *tables, const char *names)
{
	const struct entry *entry = find(tables, SPACE_FIELD, names);
	if (!entry)
		return (struct vm_field){0};
	return (struct vm_field){entry->value & ((1ULL << SIZE_SHIFT) - 1),
				 entry->value >> SIZE_SHIFT, true};
}

uint64_t vmstructs_type_size(const struct vmstructs *tables, const char *names)
{
	const struct entry *entry = find(tables, SPACE_TYPE, names);
	return entry ? entry->value : 0;
}

bool vmstructs_constant(const struct vmstructs *tables, const char *names, int64_t *ret)
{
	const struct entry *entry = find(tables, SPACE_CONSTANT, names);
	if (entry)
		*ret = (int64_t)entry->value;
	return entry;
}

uint64_t vmstructs_flag(const struct vmstructs *tables, const char *names)
{
	const struct entry *entry = find(tables, SPACE_FLAG, names);
	return entry ? entry->value : 0;
}

static struct error *check_field(const struct vm_field_spec *spec, struct vm_field field)
{
	int length = (int)strcspn(spec->names, "|");
	unsigned sizes = spec->accepts & ~VM_OPTIONAL;
	if (!field.exists && !(spec->accepts & VM_OPTIONAL))
		return error_create("its VMStructs table lacks the field %.*s", length,
				    spec->names);
	if (field.exists && sizes && (__builtin_popcount(field.size) != 1 || !(field.size & sizes)))
		return error_create("its field %.*s has an unexpected size of %u bytes", length,
				    spec->names, field.size);
	return NULL;
}

struct error *vmstructs_resolve(const struct vmstructs *tables, const struct vm_field_spec *specs,
				size_t count, void *ret)
{
	for (const struct vm_field_spec *spec = specs; spec < specs + count; spec++) {
		struct vm_field field = vmstructs_field(tables, spec->names);
		struct error *err = check_field(spec, field);
		if (err && !spec->loss)
			return err;
		if (error_discard(err))
			field = (struct vm_field){0};
		*(struct vm_field *)((char *)ret + spec->member) = field;
	}
	return NULL;
}

void vmstructs_warn_of_missing(const struct vmstructs *tables, const struct vm_field_spec *specs,
			       size_t count, int version)
{
	for (const struct vm_field_spec *spec = specs; spec < specs + count; spec++) {
		if (!spec->loss || version < spec->since || (spec->until && version > spec->until))
			continue;
		CLEANUP(error_destroy)
		struct error *err = check_field(spec, vmstructs_field(tables, spec->names));
		if (err)
			vmstructs_warn(tables, "%s, so %s", err->message, spec->loss);
	}
}

void vmstructs_warn(const struct vmstructs *tables, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	VEC_FOREACH(warning, tables->warnings)
		if (text_equals(*warning, text))
			return;
	VEC_PUSH(tables->warnings, TAKE(text));
}

const struct string_vec *vmstructs_warnings(const struct vmstructs *tables)
{
	return tables->warnings;
}
