// Warns, with the remedy, of processes that have many unnamed frames because their runtime is one
// that cannot be read (runtime/remedy.h). The naming of stacks notes such processes, and each
// window checks its samples against them, both on the capture thread.
#pragma once

#include "capture/process/process.h"

// Zero-initialise it.
struct remedies {
	struct map by_pid;
};

// Call this for generated code without a name. It returns whether there is a remedy.
bool remedies_note_generated(struct remedies *remedies, const struct process *process);
// Call this for code in a file.
void remedies_note_file(struct remedies *remedies, const struct process *process,
			const struct mapping *mapping);

// Adds the warnings to a finished profile, and forgets the processes that have gone.
void remedies_warn(struct remedies *remedies, const struct processes *processes,
		   struct profile *profile);
void remedies_clear(struct remedies *remedies);
