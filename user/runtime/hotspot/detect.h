// Tells from /proc whether a process is a JVM, and what it runs. Commands and the HotSpot runtime
// call this module. It keeps no state, so any thread may call it.
#pragma once

#include "proc/process.h"

#define LIBJVM_PATTERN "*/libjvm.so"

// Whether it has libjvm.so mapped. Where its maps are closed to us: whether it is called java.
bool process_is_jvm(pid_t pid);

// What a `java` command line runs: the main class, the jar's or source file's name without its
// folder, or the module. NULL for any other program. The caller frees it.
char *process_main_name(pid_t pid);
// The system property that a `java` command line or its environment sets with -D, or NULL. The
// caller frees it.
char *process_property(pid_t pid, const char *name);
