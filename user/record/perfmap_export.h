// Writes a perf map for a running JVM, from the names in its code cache, which are read from
// outside. `smolder perfmap` calls this module. It keeps no state, so any thread may call it.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// With `unfold`, inlined methods are named too, as outer->inner.
MUST_CHECK struct error *perfmap_export(pid_t pid, bool unfold, const char *path);

struct exported_perfmap {
	char name[32]; // of the file
	size_t entries;
	bool in_container; // the JVM has another pid in its own namespace
};

// Writes the map into the JVM's own /tmp, where perf looks for it.
MUST_CHECK struct error *perfmap_export_for_perf(pid_t pid, bool unfold,
						 struct exported_perfmap *ret);
