// Finds the dynamic symbols of a library in the copy that a process has loaded, because a JDK's
// files are often upgraded under a running JVM. The readers of runtimes start from these. It
// keeps no state, so any thread may call it.
#pragma once

#include "symbolizer/memory.h"

// `base` is where the library's first byte is mapped. Sets the address of each name, or 0.
void exports_find(const struct memory *memory, uint64_t base, const char *const *names,
		  size_t count, uint64_t *addresses);
