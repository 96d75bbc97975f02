// Finds the CPython interpreter of a process, and how each thread gets to its own PyThreadState.
// runtime.c calls this again and again while the process starts, and `doctor` calls it once. It
// keeps no state, so any thread may.
#pragma once

#include "symbolizer/python/layout.h"

// Returns whether a program or a library of this name can hold an interpreter.
bool python_is_interpreter_file(const char *file_name);

// ENOENT means that no such file defines _PyRuntime, which may be because it is still being loaded.
// ESRCH means that the process has gone.
MUST_CHECK struct error *python_find_exports(pid_t pid, struct python_exports *ret);

enum python_search {
	PYTHON_NOT_RUNNING, // the interpreter has no thread yet, or none any more
	PYTHON_KEY_MISSING,
	PYTHON_KEY_FOUND, // `table` and `slot` of the layout's `walk` are set
};

// The interpreter keeps each PyThreadState under a pthread key, even while it has not got the GIL.
enum python_search python_find_key(const struct memory *memory, struct python_layout *layout);
struct error *python_explain_missing_key(const struct python_layout *layout);
