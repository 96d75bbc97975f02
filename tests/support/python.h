// Finds the interpreters that tests run on: Debian's, and those that scripts/install-pythons.sh
// fetches.
#pragma once

#include "support/child.h"

#define PYTHON_EXAMPLE SOURCE_DIR "/examples/python/shop.py"

struct python {
	const char *home, *program;
	int minor;
};

// Returns Debian's Python and the newest, or in `make accept` all versions. The list ends with an
// entry that has no program. It skips the test if a version is missing.
const struct python *python_all(void);

#define FOR_EACH_PYTHON(python) \
	for (const struct python *python = python_all(); (python)->program; (python)++)

// Runs a mode of the example, and waits until it prints "ready".
struct child python_start(const struct python *python, const char *arguments);
