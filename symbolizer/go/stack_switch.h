// Go runs its scheduler, the vDSO and C code on the thread's own stack, and not on the goroutine's.
// This finds the rules for the few assembly functions that switch between the two, where frame
// sizes say nothing. frames.c calls it, on whichever thread owns the file.
#pragma once

#include "symbolizer/elf/eh_frame.h"
#include "symbolizer/go/pclntab.h"

DEFINE_VEC(eh_row_vec, struct eh_row)

struct go_switches {
	// EH_GOROUTINE, or EH_NONE if the code does not show where the current goroutine is.
	struct eh_row to_goroutine;
};

struct go_switches go_switches_find(const struct elf_file *file, struct go_table *table);

// Replaces the rows that the frame sizes gave for a function with GO_SPWRITE. There must be some.
void go_switches_amend(const struct go_switches *switches, const struct elf_file *file,
		       const struct go_function *function, struct eh_row_vec *rows);
