// Recognises the stacks of threads that are acquiring a lock or another synchronizer. A thread that
// wakes another thread from there has released nothing: it only passes on a wake-up that it got
// itself. The capture thread calls this module, to find the holder behind a chain of such wake-ups.
#pragma once

#include "profile/model/profile.h"

// Returns 0 if the stack is not acquiring anything. Otherwise the result identifies the acquiring
// code, and is the same while the thread waits there and while it wakes its successor.
uint64_t acquire_site(const struct profile *profile, uint32_t stack);
