// Decides how long to wait before trying a server again. Code that pushes windows calls it, and
// each backoff belongs to the thread that sends.
#pragma once

#include "base/clock.h"

#define BACKOFF_FIRST_NS (NS_PER_S / 2)
#define BACKOFF_LONGEST_NS (60 * NS_PER_S)
// A server's Retry-After counts only up to this long.
#define BACKOFF_LONGEST_ASKED_NS (3600 * NS_PER_S)

// Returns the wait after `failures` failures in a row, which must be at least 1. The ceiling of the
// wait doubles with each failure, and the wait is random within the ceiling's upper half, so that
// the agents of a fleet do not all retry at once. It is never less than `asked_ns`, the server's
// Retry-After.
uint64_t backoff_ns(unsigned failures, uint64_t asked_ns);

// A random time from 0 to `max_ns`.
uint64_t jitter_ns(uint64_t max_ns);
