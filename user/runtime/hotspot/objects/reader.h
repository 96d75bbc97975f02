// Reads the levels `heap` and `retained` from a running JVM, without stopping it or writing to it.
// It is a row of record/levels.c. It keeps no state, so any thread may call it.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/level.h"

extern const struct level_reader objects_reader;

// Reads the levels from a heap that is open already. If `retained` does not fit the limit on
// memory, the profile gets `heap` and a warning.
MUST_CHECK struct error *objects_read(struct heap *heap, const struct level_request *request,
				      struct profile *profile);
