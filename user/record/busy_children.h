// Notices when the work is done by children that a target had before the recording, as under a
// start script. A recording follows only the children that start later, so it would miss these
// without a warning. record/recording.c calls this module, on the main thread.
#pragma once

#include "capture/capture.h"

struct watched_process {
	pid_t pid, parent;
	uint64_t start_ticks; // tells it from a later holder of the same pid
	uint64_t cpu_ns;      // when the watch began
};

// A zero-initialised struct watches nothing.
struct busy_children {
	VEC(struct watched_process) targets, children;
};

// Notes the present CPU times. Only a target that is a list of pids is watched.
void busy_children_watch(struct busy_children *watch, const struct target *target);
// Gives a warning that names the children and how to include them, if they have been busy since
// then and the target has hardly run. Otherwise it gives NULL.
MUST_CHECK struct error *busy_children_check(const struct busy_children *watch);
void busy_children_clear(struct busy_children *watch);
