// Reads the pclntab of a Go program: the table of functions that Go's runtime needs for its own
// stack traces, and that stripping therefore leaves in place. It keeps 8 bytes for each function,
// and leaves the rest in the file. names.c and frames.c call it, on the thread that uses the file.
#pragma once

#include "symbolizer/elf/image.h"
#include "symbolizer/elf/symbols.h"

struct go_table;

// Returns NULL unless the file has code from Go 1.18 or later. The image must outlive the table.
struct go_table *go_table_open(const struct elf_image *image);
void go_table_destroy(struct go_table *table);
DEFINE_CLEANUP(go_table_destroy, struct go_table *)

// The runtime's FuncFlag.
#define GO_TOPFRAME 1 // a stack starts here
#define GO_SPWRITE 2  // it changes sp in a way that its frame sizes do not describe
#define GO_ASM 4

// The functions of the runtime that a walk has to know.
enum go_role {
	GO_ORDINARY,
	GO_WRAPPER, // made by the compiler
	GO_GOEXIT,
	GO_SYSTEMSTACK,
	GO_SYSTEMSTACK_SWITCH,
	GO_ASMCGOCALL,
	GO_CGOCALLBACK,
	GO_MORESTACK,
	GO_MCALL,
	GO_ROLE_COUNT
};

// The runtime's _func.
struct go_function {
	uint64_t entry;
	uint64_t start, end; // the addresses that stand for it, which include the padding after it
	uint32_t name;
	uint32_t frame_sizes, files, lines, inlined; // for go_values_start; 0 if it has none
	uint32_t unit;
	uint32_t inline_tree; // or UINT32_MAX
	uint8_t flags;
	enum go_role role;
};

// Functions are in rising order, and fill this range without gaps.
void go_table_range(const struct go_table *table, uint64_t *ret_start, uint64_t *ret_end);
size_t go_table_count(const struct go_table *table);
// These return false for a damaged function. The first sets `start` and `end` even then.
bool go_table_function(struct go_table *table, size_t index, struct go_function *ret);
bool go_table_function_at(struct go_table *table, uint64_t address, struct go_function *ret);
bool go_table_function_with(struct go_table *table, enum go_role role, struct go_function *ret);

// Goes through a list of values, each of which holds from `start` up to `end`.
struct go_values {
	struct go_table *table;
	uint64_t next, limit;
	uint64_t start, end;
	int32_t value;
};

struct go_values go_values_start(struct go_table *table, const struct go_function *function,
				 uint32_t list);
bool go_values_next(struct go_values *values);
// Returns the value at an address, or -1.
int32_t go_value_at(struct go_table *table, const struct go_function *function, uint32_t list,
		    uint64_t address);

// The runtime's inlinedCall.
struct go_inlined_call {
	uint32_t name;
	uint64_t call_site; // an address that has the line and the inlining of the caller
	bool is_wrapper;
};

// `index` is a value of the function's list `inlined`.
bool go_table_inlined_call(struct go_table *table, const struct go_function *function,
			   int32_t index, struct go_inlined_call *ret);

// This function and the next return false for an empty text.
bool go_table_name(struct go_table *table, uint32_t name, struct symbol_name *ret);
// `index` is a value of the function's list `files`.
bool go_table_file(struct go_table *table, const struct go_function *function, int32_t index,
		   struct symbol_name *ret);
