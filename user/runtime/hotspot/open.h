// From a pid to the HotSpot JVM in that process.
#pragma once

#include "symbolizer/hotspot/hotspot.h"

// Where the first byte of its libjvm.so is mapped; ENOENT if there is none, and ESRCH if the
// process has exited or is doing so. It also checks that we may read the process.
MUST_CHECK struct error *jvm_find_library(pid_t pid, uint64_t *ret);

// Fails like jvm_find_library and hotspot_open; EAGAIN means "try again".
MUST_CHECK struct error *jvm_open(pid_t pid, struct hotspot **ret);
