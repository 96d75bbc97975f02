// Keeps the last few windows of a recording, and adds them up. `smolder top` uses it to look a
// fixed time back. One thread at a time may use a `struct recent_windows`.
#pragma once

#include "profile/model/profile.h"

// Zero-initialise it, and set `limit` to at least 1.
struct recent_windows {
	size_t limit;
	VEC(struct profile *) windows; // oldest first
};

// Takes `window`, and drops the oldest one if there are more than `limit`.
void recent_windows_add(struct recent_windows *recent, struct profile *window);
// The sum has no times on its samples. The caller owns it.
struct profile *recent_windows_sum(const struct recent_windows *recent);
void recent_windows_clear(struct recent_windows *recent);
