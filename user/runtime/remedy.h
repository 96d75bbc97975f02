// Lists the runtimes whose code Smolder cannot name by itself, and what makes each of them give
// names. The capture asks this about a process that has unnamed frames. Any thread may call it.
#pragma once

#include "symbolizer/elf/elf.h"

struct remedy {
	const char *runtime; // such as "Node.js"
	const char *advice;
	const char *files[4];	// patterns for the name of a file that only this runtime maps
	const char *unnamed[3]; // patterns for the frames that the advice would name
};

// Returns the remedy for the generated code of a process that maps a file of this name, or NULL.
const struct remedy *remedy_for_generated_code(const char *file_name);
// Returns the remedy for a file's own code, or NULL. Its unnamed frames are those with the file's
// name.
const struct remedy *remedy_for_file(const struct elf_file *file);
