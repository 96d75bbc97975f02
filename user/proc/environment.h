// Reads the environment with which a process started. The agent's labels and the runtimes call it,
// and any thread may.
#pragma once

#include "base/cleanup.h"

#include <sys/types.h>

struct environment {
	char *text;
	size_t size;
};

// It is empty if the process has gone or Smolder may not read it.
struct environment environment_read(pid_t pid);
// Returns NULL if the variable is missing or empty.
const char *environment_get(const struct environment *environment, const char *name);

static inline void cleanup_environment_clear(struct environment *environment)
{
	free(environment->text);
}
