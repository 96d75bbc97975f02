// Finds the dynamic symbols of a library in the copy that a process has loaded, because a JDK's
// files are often upgraded under a running JVM. vmstructs.c calls it to find the JVM's tables. It
// keeps no state, so any thread may call it.
#pragma once

#include "symbolizer/hotspot/memory.h"

// `base` is where the library's first byte is mapped. Sets the address of each name, or 0.
void exports_find(const struct memory *memory, uint64_t base, const char *const *names,
		  size_t count, uint64_t *addresses);
