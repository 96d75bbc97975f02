// Reads the objects of a running JVM, the references among them and their roots into a graph. The
// reader of the levels `heap` and `retained` calls it, on the thread that owns the JVM's handle.
#pragma once

#include "heap/graph.h"
#include "runtime/hotspot/objects/walker.h"

// Returns false if the graph ran out of room.
MUST_CHECK bool references_read(struct walker *walker, struct graph *graph,
				struct walk_report *ret);
