// Finds libjvm.so in a process, and opens the HotSpot JVM there. java.c and the commands that read
// a JVM once call it. It keeps no state, so any thread may call it.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

// Finds where the first byte of the process's libjvm.so is mapped. The error has ENOENT if there is
// no such library, and ESRCH if the process has exited or is doing so. It also checks that we may
// read the process.
MUST_CHECK struct error *jvm_find_library(pid_t pid, uint64_t *ret);

// Fails like jvm_find_library and hotspot_open; EAGAIN means "try again".
MUST_CHECK struct error *jvm_open(pid_t pid, struct hotspot **ret);
