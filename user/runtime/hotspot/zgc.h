// Finds the tables in which ZGC notes where it has moved objects. heap.c calls it once for each
// JVM that uses ZGC, on the thread that owns the JVM's handle.
#pragma once

#include "bpf/abi/heap.h"
#include "symbolizer/hotspot/hotspot.h"

// The error names what this JVM's tables lack.
MUST_CHECK struct error *zgc_layout_read(const struct hotspot *jvm, struct zgc_layout *ret);
