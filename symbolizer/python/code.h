// Reads a Python function's name, file and lines from its code object. The object may have been
// freed since the sample, so nothing in it is trusted. The runtime calls this on the capture
// thread.
#pragma once

#include "base/cleanup.h"
#include "base/vec.h"
#include "symbolizer/python/layout.h"

struct python_code {
	char *name; // with its class from 3.11 on, as in "Cart.total"
	char *file;
	uint32_t first_line;
	struct byte_vec line_table; // empty if it was not wanted, or is gone
};

// Returns NULL unless the object at `address` still has this identity (see bpf/abi/python.h).
struct python_code *python_code_read(const struct memory *memory,
				     const struct python_layout *layout, uint64_t address,
				     uint32_t identity);
void python_code_destroy(struct python_code *code);
DEFINE_CLEANUP(python_code_destroy, struct python_code *)

// Returns the line of a raw frame's position, or 0.
uint32_t python_code_line(const struct python_code *code, const struct python_layout *layout,
			  uint32_t position);
