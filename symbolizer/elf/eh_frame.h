// Reads an ELF file's .eh_frame into rows that say how to find the caller at each address. The
// builder of unwind tables calls it, on whichever thread owns the file.
#pragma once

#include "symbolizer/elf/elf.h"

// The canonical frame address (CFA) is the caller's stack pointer.
enum eh_base {
	EH_NONE, // no usable rule here: a gap, or an expression that we cannot follow
	EH_ROOT, // the outermost frame: its return address is undefined
	EH_SP,	 // CFA = sp + cfa_offset
	EH_FP,	 // CFA = fp + cfa_offset
	// CFA = *(fp + cfa_offset), in a function that realigns its stack. The caller's fp is at
	// *fp.
	EH_FP_DEREF,
	EH_SP_DEREF, // CFA = *(sp + cfa_offset) + 8, in hand-written x86-64 code
	EH_PLT,	     // x86-64: CFA = sp + 8, and 8 more where (pc & 15) >= cfa_offset
	EH_SIGNAL,   // the return from a signal handler: the registers are in the kernel's frame
	EH_RBX,	     // CFA = rbx + cfa_offset, in the trampolines of glibc's lazy binding
	// The last two rules lead from a thread's own stack to the stack of its goroutine.
	EH_FP_ELSEWHERE, // fp points to a frame record, which may be on another stack
	// On x86-64, g is at cfa_offset from the thread pointer, and curg is at fp_offset in m. The
	// registers are those that curg has saved.
	EH_GOROUTINE,
};

// A row is valid from `address` up to the address of the next row.
struct eh_row {
	uint64_t address;
	enum eh_base base;
	int32_t cfa_offset;
	int32_t fp_offset; // the caller's frame pointer is at CFA + this; 0: it is unchanged
	// The return address is at CFA + this. With 0 it is in a register: the link register on
	// arm64, or rdi in x86-64's vfork.
	int32_t ra_offset;
	int64_t rbx_offset; // x86-64's rbx likewise; 0: it is unchanged
};

// Holds each row back until the next is known, which may replace or repeat it.
struct row_filter {
	void (*emit)(void *context, const struct eh_row *row);
	void *context;
	struct eh_row emitted, pending;
};

// `context` is the filter.
void row_filter_add(void *context, const struct eh_row *row);
void row_filter_flush(struct row_filter *filter);

// Calls `emit` with rows in rising order, no two neighbours alike, the last one EH_NONE.
// A file without unwind data has no rows. A damaged entry becomes a gap.
MUST_CHECK struct error *eh_frame_read(struct elf_file *file,
				       void (*emit)(void *context, const struct eh_row *row),
				       void *context);

struct eh_function {
	uint64_t start, end;
};

DEFINE_VEC(eh_function_vec, struct eh_function)

// Fills an empty vector with the functions that have unwind data, in rising order.
void eh_frame_list_functions(struct elf_file *file, struct eh_function_vec *functions);
// Returns whether the unwind data has a function that starts at this very address.
bool eh_frame_starts_function(struct elf_file *file, uint64_t address);
