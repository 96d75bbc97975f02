// Takes the readings that `smolder memory` shows: all levels of one process, once or at both ends
// of a duration, and its cgroup's limit. The command calls it, on the main thread.
#pragma once

#include "format/text/memory.h"
#include "runtime/level.h"

// A `duration_ns` of 0 takes one reading. SIGINT ends the wait early, and so does the exit of the
// process. `announce` is called when the wait begins. `ret` is zero-initialised, and must be
// cleared after a failure too.
MUST_CHECK struct error *memory_report_take(pid_t pid, uint64_t duration_ns,
					    struct level_limits limits,
					    void (*announce)(const struct memory_screen *screen),
					    struct memory_screen *ret);

void memory_report_clear(struct memory_screen *screen);
#define cleanup_memory_report_clear memory_report_clear
