// Cleans up after a test, also one that crashed, timed out or was killed.
#pragma once

#include <sys/types.h>

// Removes the folder when this process ends. Call it once, before the others.
void janitor_start(const char *folder);
// Kills the process group then too, unless it was forgotten.
void janitor_add_group(pid_t group);
void janitor_forget_group(pid_t group);
// Removes this cgroup once the killed processes have left it.
void janitor_add_cgroup(const char *folder);
