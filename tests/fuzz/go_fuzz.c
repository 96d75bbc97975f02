// A Go program's moduledata and pclntab. `make fuzz` seeds it with a tiny program of each layout.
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
	struct elf_frames frames;
	for (uint64_t offset = 0; offset < 24 && visit->lookups++ < 256; offset += 4) {
		elf_find_go_frames(visit->file, row->address + offset, true, &frames);
		elf_find_function(visit->file, row->address + offset, frames.items);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	if (write(fd, data, size) != (ssize_t)size)
		abort();
	CLEANUP(elf_destroy) struct elf_file *file = NULL;
	if (!error_discard(elf_open(fd, -1, "/input", &file)))
		error_discard(frames_read_with_go(file, visit_row, &(struct visit){file}));
	return 0;
}
