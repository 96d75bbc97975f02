#include "symbolizer/go/frames.h"

#include "base/text.h"
#include "symbolizer/go/pclntab.h"
#include "symbolizer/go/stack_switch.h"

// Functions can share a list of frame sizes, so a small damaged file could yield rows for minutes.
#define MAX_ROWS (32 << 20)

// Go's linker keeps all Go code together, so its rows replace one range of those of .eh_frame.
struct merger {
	struct row_filter filter;
	struct elf_file *file;
	struct go_table *table;
	struct go_switches switches;
	uint64_t start, end; // of the Go code
	bool has_go_rows;
	size_t rows;
};

static void add_row(struct merger *merger, uint64_t address, struct eh_row row)
{
	row.address = address;
	if (address >= merger->filter.pending.address)
		row_filter_add(&merger->filter, &row);
	merger->rows++;
}

// On x86-64 a frame starts with the caller's frame pointer. On arm64 it ends with the return
// address, and the caller's frame pointer lies just below sp.
static struct eh_row row_of_size(uint16_t machine, int32_t size)
{
	if (size < 0 || size > INT32_MAX - 8)
		return (struct eh_row){.base = EH_NONE};
	if (machine == EM_AARCH64)
		return (struct eh_row){.base = EH_SP, size, size ? -size - 8 : 0, -size};
	return (struct eh_row){.base = EH_SP, size + 8, size ? -16 : 0, -8};
}

// Only a few small functions that are written in assembly can be a signal's return or a root.
static enum eh_base base_by_name(struct merger *merger, const struct go_function *function)
{
	struct symbol_name name;
	if (!(function->flags & GO_ASM) || !go_table_name(merger->table, function->name, &name))
		return EH_SP;
	if (text_starts_with(name.text, "runtime.sigreturn"))
		return EH_SIGNAL;
	// Go 1.18 does not mark it as the start of a stack, as later releases do.
	return text_equals(name.text, "runtime.sigtramp") ? EH_ROOT : EH_SP;
}

static void add_function(struct merger *merger, const struct go_function *function)
{
	enum eh_base base =
		function->flags & GO_TOPFRAME ? EH_ROOT : base_by_name(merger, function);
	add_row(merger, function->start, (struct eh_row){.base = base == EH_SP ? EH_NONE : base});
	if (base != EH_SP)
		return;
	uint16_t machine = elf_image_of(merger->file)->machine;
	CLEANUP(vec_free) struct eh_row_vec rows = {0};
	struct go_values sizes = go_values_start(merger->table, function, function->frame_sizes);
	while (go_values_next(&sizes)) {
		VEC_PUSH(&rows, row_of_size(machine, sizes.value));
		rows.items[rows.count - 1].address = sizes.start;
	}
	// cgocallback arranges for its frame to be valid on both stacks.
	if (rows.count && function->flags & GO_SPWRITE && function->role != GO_CGOCALLBACK)
		go_switches_amend(&merger->switches, merger->file, function, &rows);
	VEC_FOREACH(row, &rows)
		add_row(merger, row == rows.items ? function->start : row->address, *row);
}

static void add_go_rows(struct merger *merger)
{
	if (merger->has_go_rows)
		return;
	merger->has_go_rows = true;
	for (size_t i = 0; i < go_table_count(merger->table); i++) {
		struct go_function function;
		if (go_table_function(merger->table, i, &function) && merger->rows < MAX_ROWS)
			add_function(merger, &function);
		else
			add_row(merger, function.start, (struct eh_row){.base = EH_NONE});
	}
	add_row(merger, merger->end, (struct eh_row){.base = EH_NONE});
}

static void add_other_row(void *context, const struct eh_row *row)
{
	struct merger *merger = context;
	if (row->address >= merger->start)
		add_go_rows(merger);
	if (row->address < merger->start || row->address >= merger->end)
		add_row(merger, row->address, *row);
}

struct error *frames_read_with_go(struct elf_file *file,
				  void (*emit)(void *context, const struct eh_row *row),
				  void *context)
{
	CLEANUP(go_table_destroy) struct go_table *table = go_table_open(elf_image_of(file));
	if (!table)
		return eh_frame_read(file, emit, context);
	struct merger merger = {{emit, context}, file, table, go_switches_find(file, table)};
	go_table_range(table, &merger.start, &merger.end);
	struct error *err = eh_frame_read(file, add_other_row, &merger);
	add_go_rows(&merger);
	row_filter_flush(&merger.filter);
	return err;
}
