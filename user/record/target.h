// Checks and describes the processes that a user has asked for, before anything is recorded.
// Commands and record/recording.c call this module. It keeps no state, so any thread may call it.
#pragma once

#include "capture/capture.h"
#include "proc/process.h"

bool target_is_empty(const struct target *target);
// These two give a title, such as "Shop (pid 4711)" or "cgroup /app". The caller frees it.
char *target_describe(const struct target *target);
char *target_describe_process(pid_t pid);
// Gives the process that `pid` names, which may be the id of any of its threads.
MUST_CHECK struct error *target_find_process(pid_t pid, pid_t *ret);
// Finds the JVM that `jps` lists under this name, or for the word "jps" the only JVM. It gives 0 if
// no JVM has the name, and an error if several do.
MUST_CHECK struct error *target_find_jvm(const char *name, pid_t *ret);
// Appends the processes that run as this user now, apart from our own.
MUST_CHECK struct error *target_list_user(const char *name, struct pid_vec *pids);
