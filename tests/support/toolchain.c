#include "support/toolchain.h"

#include <fcntl.h>

void write_source(const char *name, const char *text)
{
	cr_assert_eq(rename(temp_file(text), temp_path(name)), 0);
}

struct elf_file *open_elf(const char *path)
{
	const char *whole = path[0] == '/' ? path : temp_path(path);
	struct elf_file *file = NULL;
	assert_ok(elf_open(open(whole, O_RDONLY | O_CLOEXEC), -1, whole, &file));
	return file;
}

struct nm_symbol nm_find(const char *path, const char *symbol)
{
	char *line = run_ok("nm -P %s | grep '^%s ' | cut -d' ' -f3-", path, symbol);
	uint64_t address = strtoull(line, &line, 16);
	return (struct nm_symbol){address, strtoull(line, NULL, 16)};
}

const char *name_at(struct elf_file *file, uint64_t address)
{
	struct elf_frame frame;
	return elf_find_function(file, address, &frame) ? frame.name : "";
}
