// Finds the objects that a platform thread's stack may refer to. The finder of roots calls it, on
// the thread that owns the JVM's handle.
#pragma once

#include "runtime/hotspot/objects/slots.h"

// Adds the roots on the stacks of these JavaThreads to the graph.
void stack_roots_read(const struct heap *heap, const struct u64_vec *threads,
		      struct slot_reader *slots, struct graph *graph);
