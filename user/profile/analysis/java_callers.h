// Finds the Java method that a native or kernel leaf was called from, since a name such as
// [libz.so.1] or __schedule does not tell a reader where to look. The text tables call it, from any
// thread.
#pragma once

#include "profile/analysis/totals.h"

struct java_caller {
	uint32_t frame;	 // of the nearest Java method above the leaf; 0 if there is none
	uint64_t amount; // the part of the leaf's `self` that came from it
};

// Returns, for each method of the totals, the Java caller with the largest amount. Free the array
// after use.
struct java_caller *java_callers_find(const struct totals *totals);
