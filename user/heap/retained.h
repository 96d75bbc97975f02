// Turns a graph of objects into the event `retained`. The reader of a running JVM and the reader of
// heap dumps call it, on the thread that owns the graph and the profile.
//
// Each reachable object is counted once, under the path of its dominators. A path starts with a
// marker for the kind of root, and then fields (FRAME_JAVA, spelled like methods) alternate with
// classes (FRAME_CLASS). It holds no address, index or name of a thread, so two readings can be
// compared.
//
//   [static];shop/Cache.ORDERS;java.util.HashMap;shop.Order;shop/Order.receipt;byte[]
//   [thread-local];shop/Audit.TRAIL;java.util.ArrayList;shop.Event
//   [shared];shop/Index.byName;shop.Customer
#pragma once

#include "heap/graph.h"
#include "profile/model/profile.h"

#define MARKER_STATIC "[static]"
#define MARKER_THREAD_LOCAL "[thread-local]"
// No single object holds what follows this marker. The field after it is one of the fields that
// hold it.
#define MARKER_SHARED "[shared]"

struct retained_totals {
	uint64_t bytes;
	uint64_t stack_bytes; // of those, what only the stacks of threads hold
};

// Adds samples that are like `sample` in their time and labels. It overwrites the graph, which is
// of no use afterwards. It returns false, and has added nothing, if the graph's budget did not
// suffice.
MUST_CHECK bool retained_write(struct graph *graph, struct sample sample, struct profile *profile,
			       struct retained_totals *ret);
