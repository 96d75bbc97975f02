// Headers, symbols, PLT stubs, code, .eh_frame and DWARF. `make fuzz` seeds it with a library.
#include "symbolizer/elf/returns.h"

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
	struct elf_frame frames[4];
	if (visit->lookups++ < 64) {
		elf_find_function(visit->file, row->address, frames);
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
	error_discard(eh_frame_read(file, visit_row, &(struct visit){file}));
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
