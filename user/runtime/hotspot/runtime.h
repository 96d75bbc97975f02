// Declares HotSpot as a row of runtime/runtime.h. The files of this folder that serve the row share
// this header, and run on the capture thread.
#pragma once

#include "runtime/hotspot/java.h"
#include "runtime/runtime.h"

// Returns the heap of the runtime's JVM. Returns NULL if the runtime is NULL or is not HotSpot, and
// until the objects can be read.
struct heap *hotspot_runtime_heap(struct runtime *runtime);
// The runtime must be a HotSpot.
struct java *hotspot_runtime_java(struct runtime *runtime);
