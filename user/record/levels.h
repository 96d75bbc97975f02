// Reads the levels of one process, through the table of readers (runtime/level.h). The level
// recorder and `smolder memory` call it on the main thread, and the agent on a worker.
#pragma once

#include "runtime/level.h"

// The levels that -e names.
struct level_plan {
	unsigned levels;		       // the LEVEL_BIT of each
	uint64_t intervals_ns[EVENT_ID_COUNT]; // after its @, or 0
};

// Splits the text of -e. `ret_others` gets the rest of the list, which the caller frees, or NULL if
// nothing is left. Only a caller that reads repeatedly sets `allows_intervals`.
MUST_CHECK struct error *levels_split_events(const char *events, bool allows_intervals,
					     struct level_plan *ret_plan, char **ret_others);

// Returns the subset of these levels that needs no JVM.
unsigned levels_of_any_process(unsigned levels);

#define MAX_LEVEL_READERS 4

// What the readers keep about one process, for a caller that reads it again. Zero-initialise it,
// and clear it after an exec.
struct level_memos {
	void *of_reader[MAX_LEVEL_READERS];
};

void level_memos_clear(struct level_memos *memos);

// Calls each reader that has one of the request's events. If all of them fail, it returns the first
// error. Otherwise the failures become warnings. `memos` may be NULL.
MUST_CHECK struct error *levels_read(const struct level_request *request, struct level_memos *memos,
				     struct profile *profile);
