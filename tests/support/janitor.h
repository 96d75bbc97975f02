// Cleans up after a test, also one that crashed, timed out or was killed.
#pragma once

#include <sys/types.h>

// Removes the folder when this process ends. Call it once, before the other functions.
void janitor_start(const char *folder);
// Also kills this process group when the test ends, unless janitor_forget_group was called for it.
void janitor_add_group(pid_t group);
void janitor_forget_group(pid_t group);
// Removes this cgroup once the killed processes have left it.
void janitor_add_cgroup(const char *folder);
