// Checks and describes the processes that a user has asked for, before anything is recorded.
// Commands and record/recording.c call this module. It keeps no state, so any thread may call it.
#pragma once

#include "capture/capture.h"

bool target_is_empty(const struct target *target);
// These two give a title, such as "Shop (pid 4711)" or "cgroup /app". The caller frees it.
char *target_describe(const struct target *target);
char *target_describe_process(pid_t pid);
// Gives the process that `pid` names, which may be the id of any of its threads.
MUST_CHECK struct error *target_find_process(pid_t pid, pid_t *ret);
