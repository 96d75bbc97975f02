// Decides when the agent reads each level of each process, and reads it. A reading of a large
// process takes milliseconds for `rss` and seconds for `heap`, so each level has a budget of CPU
// time, and a process keeps its last reading until the next reading. Only the agent's worker for
// levels calls this module.
#pragma once

#include "record/levels.h"

struct level_subject {
	pid_t pid;
	uint64_t image;	 // changes with an exec
	unsigned levels; // the LEVEL_BIT of each wanted level
};

DEFINE_VEC(level_subjects, struct level_subject)

struct level_rounds;

// An interval in `plan->intervals_ns` replaces the budget of its level.
struct level_rounds *level_rounds_create(const struct level_plan *plan, uint64_t window_ns);
void level_rounds_destroy(struct level_rounds *rounds);

// Reads what is due, forgets the processes that are not listed, and returns the levels of the
// listed processes. The samples have the labels pid and, for `rss`, memory_kind. The caller owns
// the profile.
struct profile *level_rounds_run(struct level_rounds *rounds,
				 const struct level_subjects *subjects);
