#include "symbolizer/elf/symbols.h"

#include "base/alloc.h"
#include "base/text.h"

#define MAX_FUNCTION_BYTES ((1 << 30) - 1)
#define MAX_FUNCTIONS (4 << 20)
// Assembly often leaves sizes out. Such a symbol reaches to the next symbol, but no further than
// this.
#define MAX_UNSIZED_BYTES 4096
// How many symbols are considered as aliases of one, or as lying around it.
#define MAX_NEIGHBOURS 32

struct function {
	uint32_t start; // from the table's base
	uint32_t size : 30;
	uint32_t is_local : 1;
	uint32_t source : 1;
	uint32_t name;
};

struct function_table {
	uint64_t base;
	struct symbol_source sources[2];
	VEC(struct function) functions; // by start, then the largest first
};

static const struct extent *strings_of(const struct symbol_source *source)
{
	bool is_dynamic = source->section == SECTION_DYNSYM;
	return &source->image->sections[is_dynamic ? SECTION_DYNSTR : SECTION_STRTAB];
}

static struct entry_cursor symbols_of(const struct symbol_source *source)
{
	return (struct entry_cursor){source->image, source->section, sizeof(Elf64_Sym)};
}

bool symbol_source_name(const struct symbol_source *source, uint32_t offset,
			struct symbol_name *ret)
{
	const struct extent *strings = strings_of(source);
	size_t size = MIN(sizeof(ret->text) - 1, strings->size - offset);
	if (!image_read(source->image, strings, offset, ret->text, size))
		return false;
	ret->text[size] = '\0';
	ret->text[strcspn(ret->text, "@")] = '\0';
	return ret->text[0];
}

void symbol_source_each(const struct symbol_source *source, const char *name,
			bool (*visit)(void *context, const char *name, const Elf64_Sym *symbol),
			void *context)
{
	CLEANUP(free) char *strings = image_load(source->image, strings_of(source));
	if (!strings)
		return;
	bool is_prefix = text_ends_with(name, "*");
	size_t length = strlen(name) - is_prefix;
	struct entry_cursor cursor = symbols_of(source);
	for (const Elf64_Sym *symbol; (symbol = entry_cursor_next(&cursor));) {
		if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
		    symbol->st_name >= strings_of(source)->size)
			continue;
		const char *candidate = strings + symbol->st_name;
		if (strncmp(candidate, name, length) != 0)
			continue;
		// A part that the compiler split off shares its function's prefix, but is no entry.
		const char *rest = candidate + length;
		bool matches = is_prefix ? !strstr(rest, ".cold") && !strstr(rest, ".part.")
					 : !*rest || text_starts_with(rest, "@@");
		if (matches && !visit(context, candidate, symbol))
			return;
	}
}

static bool take_first(void *context, UNUSED const char *name, const Elf64_Sym *symbol)
{
	*(Elf64_Sym *)context = *symbol;
	return false;
}

bool symbol_source_find(const struct symbol_source *source, const char *name, uint64_t *address)
{
	Elf64_Sym found = {.st_shndx = SHN_UNDEF};
	symbol_source_each(source, name, take_first, &found);
	if (found.st_shndx != SHN_UNDEF)
		*address = found.st_value;
	return found.st_shndx != SHN_UNDEF;
}

static bool is_function(const struct elf_image *program, const struct symbol_source *source,
			const Elf64_Sym *symbol)
{
	const struct segment *segment = image_segment_at(program, symbol->st_value);
	if (!segment || !segment->executable || !symbol->st_name || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_shndx == SHN_ABS)
		return false;
	// .dynsym lists too few functions, so the start of the next function does not show where
	// this function ends.
	if (!symbol->st_size && source->section == SECTION_DYNSYM)
		return false;
	int type = ELF64_ST_TYPE(symbol->st_info);
	// On arm64, local labels ($x, $d) only tell code from data.
	if (type == STT_NOTYPE)
		return program->machine != EM_AARCH64 ||
		       ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static void add_functions(struct function_table *table, const struct elf_image *program,
			  size_t source)
{
	struct entry_cursor cursor = symbols_of(&table->sources[source]);
	for (const Elf64_Sym *symbol;
	     table->functions.count < MAX_FUNCTIONS && (symbol = entry_cursor_next(&cursor));) {
		uint64_t start = symbol->st_value - table->base;
		if (start > UINT32_MAX || !is_function(program, &table->sources[source], symbol))
			continue;
		struct function function = {
			.start = start,
			.size = MIN(symbol->st_size, MAX_FUNCTION_BYTES),
			.is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL,
			.source = source,
			.name = symbol->st_name,
		};
		VEC_PUSH(&table->functions, function);
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	return COMPARE(a->start, b->start) ?: COMPARE(b->size, a->size) ?: COMPARE(a->name, b->name);
}

// Drops the labels inside functions, and gives a size to the other symbols that have none.
static void settle_unsized(struct function_table *table)
{
	struct function *functions = table->functions.items;
	size_t count = table->functions.count, kept = 0, next = 0;
	uint64_t covered = 0;
	for (size_t i = 0; i < count; i++) {
		struct function function = functions[i];
		while (next < count && functions[next].start <= function.start)
			next++;
		if (function.size)
			covered = MAX(covered, (uint64_t)function.start + function.size);
		else if (function.start >= covered && next < count)
			function.size =
				MIN(functions[next].start - function.start, MAX_UNSIZED_BYTES);
		if (function.size)
			functions[kept++] = function;
	}
	table->functions.items = xreallocarray(functions, kept + 1, sizeof(*functions));
	table->functions.count = table->functions.capacity = kept;
}

struct function_table *function_table_create(const struct elf_image *program,
					     const struct symbol_source *sources, size_t count)
{
	struct function_table *table = xcalloc(1, sizeof(*table));
	table->base = UINT64_MAX;
	VEC_FOREACH(segment, &program->segments)
		if (segment->executable)
			table->base = MIN(table->base, segment->extent.address);
	for (size_t i = 0; i < count; i++) {
		table->sources[i] = sources[i];
		add_functions(table, program, i);
	}
	VEC_SORT(&table->functions, compare_functions);
	settle_unsized(table);
	return table;
}

void function_table_destroy(struct function_table *table)
{
	if (!table)
		return;
	VEC_FREE(&table->functions);
	free(table);
}

bool function_table_find(const struct function_table *table, uint64_t address, size_t *index)
{
	uint64_t offset = address - table->base;
	size_t after = VEC_COUNT_UP_TO(&table->functions, start, offset);
	for (size_t i = after; i > 0 && after - i < MAX_NEIGHBOURS; i--) {
		const struct function *function = &table->functions.items[i - 1];
		if (offset - function->start < function->size) {
			*index = i - 1;
			return true;
		}
	}
	return false;
}

// Lower is better: `write` before `__write`, `__libc_write` and `__GI___libc_write`.
static uint64_t obscurity(const struct function *function, const char *name)
{
	return (uint64_t)function->is_local << 32 | strspn(name, "_") << 16 | strlen(name);
}

bool function_table_name(const struct function_table *table, size_t index, struct symbol_name *ret)
{
	const struct function *last = &table->functions.items[index];
	uint64_t best = UINT64_MAX;
	for (size_t back = 0; back <= index && back < MAX_NEIGHBOURS; back++) {
		const struct function *alias = last - back;
		if (alias->start != last->start || alias->size != last->size)
			break;
		struct symbol_name name;
		if (symbol_source_name(&table->sources[alias->source], alias->name, &name) &&
		    obscurity(alias, name.text) <= best) {
			best = obscurity(alias, name.text);
			*ret = name;
		}
	}
	return best != UINT64_MAX;
}
