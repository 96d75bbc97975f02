// Finds the function that a stub of the procedure linkage table leads to. Stubs have no symbols, so
// this follows one to its slot in the global offset table, and the slot to its relocation. elf.c
// and eh_frame.c call it, on the thread that uses the file.
#pragma once

#include "symbolizer/elf/symbols.h"

bool plt_holds(const struct elf_image *image, uint64_t address);

// Returns the section .plt if the mold linker wrote it for x86-64, or else NULL.
const struct extent *plt_of_mold(const struct elf_image *image);

// Either the name of an imported function, or the address of an ifunc's resolver.
struct plt_target {
	struct symbol_name name;
	uint64_t resolver;
};

bool plt_find_target(const struct elf_image *image, uint64_t address, struct plt_target *ret);
