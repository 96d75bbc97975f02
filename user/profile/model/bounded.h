// Adds up the windows of a recording that has no end in sight, within a limit on memory. At the
// limit it gives up detail, the least valuable first, and says so in a warning; every sample still
// counts. A background recording calls it, on the thread that owns the sum.
#pragma once

#include "profile/model/profile.h"

#define MARKER_OVER_LIMIT "[over --memlimit]"

// Set `limit_bytes` and leave the rest zero. While the sum gives up detail, it briefly needs twice
// the limit.
struct bounded_profile {
	size_t limit_bytes;
	struct profile *sum; // NULL until the first window
};

void bounded_profile_add(struct bounded_profile *bounded, const struct profile *window);
// Frees the sum, so that the next window starts a new sum with all detail.
void bounded_profile_clear(struct bounded_profile *bounded);
