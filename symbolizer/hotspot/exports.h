// The dynamic symbols of a library, from the copy that a process has loaded. The file may be gone
// or replaced: a JDK is often upgraded under a running JVM.
#pragma once

#include "symbolizer/hotspot/memory.h"

// `base` is where the library's first byte is mapped. Sets the address of each name, or 0.
void exports_find(const struct memory *memory, uint64_t base, const char *const *names,
		  size_t count, uint64_t *addresses);
