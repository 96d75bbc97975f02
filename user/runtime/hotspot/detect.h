// Tells from /proc whether a process is a JVM, and what it runs. Commands and the HotSpot runtime
// call this module. It keeps no state, so any thread may call it.
#pragma once

#include "proc/process.h"

#define LIBJVM_PATTERN "*/libjvm.so"

// Returns whether the process has libjvm.so mapped. If Smolder may not read its maps, this returns
// whether the process is called java.
bool process_is_jvm(pid_t pid);

// Returns what a `java` command line runs: the main class, the jar's or source file's name without
// its folder, or the module. Returns NULL for any other program. The caller frees it.
char *process_main_name(pid_t pid);
// Returns the system property that a `java` command line or its environment sets with -D, or NULL.
// The caller frees it.
char *process_property(pid_t pid, const char *name);
