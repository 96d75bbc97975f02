// Finds the return instructions through which a function can leave, by following its code in the
// file. Breakpoints on those see the result without a return probe, which would replace the return
// address. The capture calls it on the thread that owns the file.
#pragma once

#include "symbolizer/elf/eh_frame.h"

// Zero-initialise it.
struct function_exits {
	struct u64_vec returns;
	struct u64_vec tail_calls; // jumps whose targets are decided at run time
};

void function_exits_clear(struct function_exits *exits);
#define cleanup_function_exits_clear function_exits_clear

// Finds the addresses of the exits of the function at `entry`, and of the functions that it jumps
// to directly. `functions` is from eh_frame_list_functions, and may be empty. A breakpoint inside
// an instruction would crash the process, so code that cannot be decoded beyond doubt is an error.
MUST_CHECK struct error *returns_find(struct elf_file *file,
				      const struct eh_function_vec *functions, uint64_t entry,
				      struct function_exits *exits);
