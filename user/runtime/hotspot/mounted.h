// Turns what is known about a mounted virtual thread into its name and its own whole stack. The
// HotSpot runtime calls this on the capture thread, and `smolder threads` on the main thread.
#pragma once

#include "runtime/virtual_threads.h"

extern const struct virtual_thread_operations hotspot_virtual_threads;

// Returns how many frames at the root of a carrier's stack are the carrier's own. That is all of
// them if no virtual thread has frames there, and none if the stack is cut short of the carrier's.
size_t carrier_depth(const struct profile *names, struct stack stack);
