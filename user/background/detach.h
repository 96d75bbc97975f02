// Moves a command into a process of its own, which outlives the terminal. Until that process is
// ready, it prints to the caller's terminal and the caller waits. `smolder start` calls this module
// on the main thread, before any other thread exists.
#pragma once

#include "base/error.h"

struct detached {
	bool is_child;
	int fd;	    // in the child: the way to the parent
	int status; // in the parent: 0 if the child is ready, else the status that it ended with
};

// Returns in both processes. The child keeps only the three standard descriptors.
MUST_CHECK struct error *detach_begin(struct detached *ret);
// The child calls this. It lets go of the terminal, and lets the parent return. It fails if the
// parent was interrupted meanwhile.
MUST_CHECK struct error *detach_finish(struct detached *detached);
