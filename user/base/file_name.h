// Fills in the patterns in the name of an output file, which are those of async-profiler. The
// commands call it, on any thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// A zero-initialised struct fills in only %p, %t and %%.
struct file_naming {
	uint64_t unix_ns; // for %t, or 0 for now
	// Also fills in %n and %n{MAX} with `sequence`, and %{NAME} from the environment.
	bool has_all_patterns;
	uint32_t sequence;
};

// Text that is not a pattern stays as it is. The caller frees the result.
char *file_name_expand(const char *pattern, pid_t pid, const struct file_naming *naming);
