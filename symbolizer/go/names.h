// Names the addresses of Go code as Go's own profiler does, from the program's pclntab. elf.c calls
// it, on the thread that uses the file.
#pragma once

#include "base/intern.h"
#include "symbolizer/elf/elf.h"
#include "symbolizer/go/pclntab.h"

// These do the work of elf_find_function and elf_find_go_frames. The frames' strings are in
// `strings`.
bool go_find_function(struct go_table *table, uint64_t address, struct intern *strings,
		      struct elf_frame *ret);
bool go_find_frames(struct go_table *table, uint64_t address, bool lines, struct intern *strings,
		    struct elf_frames *ret);
