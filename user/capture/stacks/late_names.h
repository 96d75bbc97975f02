// Handles frames whose names may come after their samples, because their file's symbols are still
// loading, or their perf map does not list them yet. Each such frame gets a placeholder frame,
// which is replaced whenever a window closes. The naming of stacks calls this, on the capture
// thread.
#pragma once

#include "capture/process/process.h"
#include "profile/model/copy.h"

// One of `binary` and `fallback` is set, and holds a reference.
struct late_name {
	uint64_t address;
	struct binary *binary;
	char *library; // the binary's name
	struct runtime *fallback;
	char *advice; // for generated code that never gets a name, or NULL
};

// Zero-initialise it, and set the first member.
struct late_names {
	struct binaries *binaries;
	struct map by_frame; // the placeholder's id: a struct late_name
};

// Each returns the placeholder, a frame of `profile`. With `advises`, the advice of the process's
// runtime becomes a warning if the code never gets a name.
uint32_t late_names_add_native(struct late_names *late, struct profile *profile,
			       struct binary *binary, const char *library, uint64_t address);
uint32_t late_names_add_generated(struct late_names *late, struct profile *profile,
				  const struct process *process, uint64_t address, bool advises);

// Prepares a copier so that it replaces each placeholder with the best name there is by now. Code
// that stays without a name gets a warning in the copier's target.
void late_names_resolve(struct late_names *late, struct copier *copier);
// Returns whether a binary with placeholders has got its symbols, so that naming afresh would do
// better.
bool late_names_are_outdated(const struct late_names *late);
void late_names_forget(struct late_names *late);
