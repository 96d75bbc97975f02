// Names for one process's generated code, from its perf map. A runtime may write a name long after
// the code ran, or as it exits, so this outlives the process.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct jit;

// Starts with one reference. `root_fd` is only borrowed for the call, and may be -1.
struct jit *jit_create(pid_t pid, int root_fd);
struct jit *jit_share(struct jit *jit);
void jit_release(struct jit *jit); // takes NULL

// NULL if the map does not have the address, even after a look at what was added to it lately.
const char *jit_find(struct jit *jit, uint64_t address);
// Reads the map again now.
void jit_refresh(struct jit *jit);

// Why there are no names, if the map exists but could not be used; else NULL.
const struct error *jit_problem(const struct jit *jit);
bool jit_has_map(const struct jit *jit);
pid_t jit_pid(const struct jit *jit);

// Has a JVM write its perf map, if it can be asked safely.
MUST_CHECK struct error *jit_request_map(pid_t pid);
