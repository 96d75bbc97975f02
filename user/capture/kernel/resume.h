// How BPF gets to run in a thread that is back on a CPU, to walk the stack of its wait.
//
// A hook after the switch runs on every switch of the machine, and costs about as much as the one
// that does the accounting, even if it returns at once. A doorbell is a perf buffer that BPF writes
// to when a walk is due. The kernel answers with an interrupt to that CPU, which comes as soon as
// the switch is over. One ring costs more than one run of the hook, so it pays where walks are few.
#pragma once

#include "capture/kernel/programs.h"

struct resume;

// Before the programs load.
void resume_choose(struct programs *programs, bool walks_are_few);

MUST_CHECK struct error *resume_create(struct programs *programs, struct resume **ret);
void resume_destroy(struct resume *resume);
DEFINE_CLEANUP(resume_destroy, struct resume *)
