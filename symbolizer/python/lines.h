// Decodes co_linetable, which maps a function's bytecode to the lines of its source. code.c calls
// it. It keeps no state, so any thread may do so.
#pragma once

#include "base/reader.h"

// Returns the line of the instruction that is `offset` bytes into the bytecode, in Python
// 3.`minor`. It is 0 if the instruction has none, or the table does not cover it.
uint32_t python_line_at(struct reader table, uint32_t minor, uint32_t first_line, uint32_t offset);
