#include "symbolizer/kallsyms.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/vec.h"

#include <errno.h>

// The file gives no sizes. Further than this from a symbol lies code that it does not list.
#define MAX_FUNCTION_BYTES (128 << 10)

struct __attribute__((packed)) kernel_symbol {
	uint64_t address;
	uint32_t name; // an offset in `names`
};

struct kallsyms {
	VEC(struct kernel_symbol) table; // by address; of aliases, the first in the file comes last
	VEC(char) names;
};

static void add_line(struct kallsyms *symbols, const char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	if (!address || rest[0] != ' ' || !rest[1] || !strchr("tTwW", rest[1]) || rest[2] != ' ')
		return;
	const char *name = rest + 3;
	// These symbols mark the padding before every function, which never runs.
	if (text_starts_with(name, "__pfx_") || text_starts_with(name, "__cfi_"))
		return;
	VEC_PUSH(&symbols->table, (struct kernel_symbol){address, symbols->names.count});
	VEC_APPEND(&symbols->names, name, strcspn(name, " \t\n"));
	VEC_PUSH(&symbols->names, '\0');
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(b->name, a->name);
}

static struct error *read_table(const char *path, size_t max_count, struct kallsyms **ret)
{
	CLEANUP(fclose) FILE *file = fopen(path, "re");
	if (!file)
		return error_errno(errno, "cannot open %s", path);

	CLEANUP(kallsyms_destroy) struct kallsyms *symbols = xcalloc(1, sizeof(*symbols));
	char line[1024];
	while (symbols->table.count < max_count && fgets(line, sizeof(line), file))
		add_line(symbols, line);
	if (!symbols->table.count)
		return error_hint(error_create("%s hides the kernel's addresses", path),
				  "to name kernel frames, Smolder needs CAP_SYSLOG and "
				  "`sysctl kernel.kptr_restrict=1`");
	VEC_SORT(&symbols->table, compare_symbols);
	*ret = TAKE(symbols);
	return NULL;
}

struct error *kallsyms_load(const char *path, struct kallsyms **ret)
{
	return read_table(path, SIZE_MAX, ret);
}

struct error *kallsyms_check(const char *path)
{
	CLEANUP(kallsyms_destroy) struct kallsyms *first = NULL;
	return read_table(path, 1, &first);
}

void kallsyms_destroy(struct kallsyms *symbols)
{
	if (!symbols)
		return;
	VEC_FREE(&symbols->table);
	VEC_FREE(&symbols->names);
	free(symbols);
}

const char *kallsyms_find(struct kallsyms *symbols, uint64_t address)
{
	const struct kernel_symbol *table = symbols->table.items;
	size_t after = VEC_COUNT_UP_TO(&symbols->table, address, address);
	if (!after || address - table[after - 1].address >= MAX_FUNCTION_BYTES)
		return NULL;
	const char *name = symbols->names.items + table[after - 1].name;
	return text_equals(name, "_etext") || text_equals(name, "_einittext") ? NULL : name;
}

const char *kallsyms_complete(struct kallsyms *symbols, const char *prefix)
{
	VEC_FOREACH(symbol, &symbols->table) {
		const char *name = symbols->names.items + symbol->name;
		if (text_starts_with(name, prefix) && !strstr(name, ".cold"))
			return name;
	}
	return NULL;
}
