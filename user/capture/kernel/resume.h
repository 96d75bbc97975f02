// Sets up the way in which BPF gets to run in a thread that is back on a CPU, to walk the stack of
// its wait. The capture calls it while it loads the programs, on its own thread.
//
// A hook after the switch runs on every switch of the machine, and costs about as much as the hook
// that does the accounting, even if it returns at once. The alternative is a self-interrupt: when a
// walk is due BPF writes to a perf buffer, and the kernel raises an interrupt on that CPU as soon
// as the switch is over. That costs more than one run of the hook, so it suits captures that walk
// few waits.
#pragma once

#include "capture/kernel/programs.h"

struct resume;

// Call it before the programs load.
void resume_choose(struct programs *programs, bool walks_are_few);

MUST_CHECK struct error *resume_create(struct programs *programs, struct resume **ret);
// Call it for a CPU that has come online.
MUST_CHECK struct error *resume_renew(struct resume *resume, int cpu);
void resume_destroy(struct resume *resume);
DEFINE_CLEANUP(resume_destroy, struct resume *)
