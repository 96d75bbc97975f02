// Finds where a JVM's garbage collector keeps its marks and forwarding records, for the event live.
// The VMStructs tables give some of those places; the rest come from libjvm's symbols, or are
// recognised by their contents. The capture calls it through runtime/probe.h, on its thread.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/probe.h"

#define COLLECTOR_HINT \
	"live follows Serial, Parallel and G1 on JDK 8 to 25, ZGC from JDK 11 and Shenandoah " \
	"from " \
	"JDK 17; `-e alloc` shows all allocations"

enum collector_kind {
	COLLECTOR_SERIAL,
	COLLECTOR_PARALLEL,
	COLLECTOR_G1,
	COLLECTOR_SHENANDOAH,
	COLLECTOR_Z,
	COLLECTOR_GENERATIONAL_Z,
};

MUST_CHECK struct error *collector_identify(const struct heap *heap, enum collector_kind *ret);

// Returns a `struct collector_config`, which the caller frees. The JVM's heap must be readable.
MUST_CHECK struct error *collector_describe(const struct probed_file *libjvm, void **ret);
