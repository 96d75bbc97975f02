// Makes ELF files with the real toolchain in the test's folder, and asks binutils about them.
#pragma once

#include "support/child.h"
#include "symbolizer/elf/elf.h"

void write_source(const char *name, const char *text);
// Opens a file of the test's folder, or one with an absolute path, as if the host were the target.
struct elf_file *open_elf(const char *path);

struct nm_symbol {
	uint64_t address, size;
};

struct nm_symbol nm_find(const char *path, const char *symbol);
// Returns Smolder's name for the address, or "" in a gap between functions.
const char *name_at(struct elf_file *file, uint64_t address);
