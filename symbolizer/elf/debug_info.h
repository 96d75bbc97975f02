// Reads inlined functions and source lines from DWARF, through libdw, which holds the debug
// sections in memory. elf.c calls it when a recording asks for lines, on the thread that uses the
// file.
#pragma once

#include "base/intern.h"
#include "symbolizer/elf/debug_file.h"
#include "symbolizer/elf/elf.h"

struct debug_info;

// Returns NULL if the image has no usable DWARF. `search` says where a supplementary (dwz) file is
// sought.
struct debug_info *debug_info_open(const struct elf_image *image, struct debug_search *search);
void debug_info_destroy(struct debug_info *info);

// Does the work of elf_find_inlined. The frames' strings are in `strings`.
size_t debug_info_find(struct debug_info *info, uint64_t address, struct intern *strings,
		       struct elf_frame *frames, size_t capacity);
