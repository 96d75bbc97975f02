// Reads the name of a sampled Java thread, which can change at any time. A whole read takes about
// twenty system calls, so it leaves a stamp by which one call shows that the name is still the
// same. The HotSpot runtime calls this on the capture thread.
#pragma once

#include "runtime/hotspot/heap.h"
#include "runtime/runtime.h"

// Returns whether the thread certainly has the name that it had when the stamp was made.
bool thread_name_is_unchanged(pid_t pid, const struct thread_name_stamp *stamp);

// Returns the name of a JavaThread, which the caller frees. It is NULL if it cannot be read, or if
// a collection may have disturbed the read and `comm`, the kernel's name, does not confirm it.
char *thread_name_read(struct heap *heap, pid_t pid, uint64_t thread, const char *comm,
		       struct thread_name_stamp *ret_stamp);
