// Fuzzes headers, symbols, PLT stubs, code, .eh_frame, DWARF, and a Go program's moduledata and
// pclntab. `make fuzz` seeds it with a library, and with a tiny Go program of each layout.
#include "symbolizer/elf/returns.h"
#include "symbolizer/go/frames.h"
#include "unwind/table.h"

#include <sys/mman.h>

struct visit {
	struct elf_file *file;
	uint64_t next_address;
	int lookups;
};

static void visit_row(void *context, const struct eh_row *row)
{
	struct visit *visit = context;
	if (row->address < visit->next_address)
		abort();
	visit->next_address = row->address + 1;
	unwind_rule_pack(row);
	struct elf_frames go_frames;
	struct elf_frame frames[4];
	for (uint64_t offset = 0; offset < 24 && visit->lookups++ < 384; offset += 4) {
		elf_find_go_frames(visit->file, row->address + offset, true, &go_frames);
		elf_find_function(visit->file, row->address + offset, frames);
		if (!offset)
			elf_find_inlined(visit->file, row->address, frames, ARRAY_SIZE(frames));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	if (write(fd, data, size) != (ssize_t)size)
		abort();
	CLEANUP(elf_destroy) struct elf_file *file = NULL;
	if (error_discard(elf_open(fd, -1, "/input", &file)))
		return 0;
	error_discard(frames_read_with_go(file, visit_row, &(struct visit){file}));
	uint64_t address, word;
	if (elf_find_symbol(file, "t*", &address))
		elf_read(file, address, &word, sizeof(word));
	CLEANUP(vec_free) struct eh_function_vec functions = {0};
	CLEANUP(function_exits_clear) struct function_exits exits = {0};
	eh_frame_list_functions(file, &functions);
	if (functions.count)
		error_discard(returns_find(file, &functions,
					   functions.items[functions.count - 1].start, &exits));
	elf_address_of_offset(file, 0, 0, &address);
	return 0;
}
