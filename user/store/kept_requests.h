// Chooses the requests that a window keeps whole, and drops the contexts of all other samples, so
// that a window's size does not depend on the rate of requests. The agent calls it on the capture
// thread, and store_write on its caller's thread with wider limits.
#pragma once

#include "profile/model/profile.h"

struct kept_limits {
	// Each process keeps up to this many of each of four sorts:
	// - its longest requests;
	// - those that are slowest for their endpoint's median;
	// - those nearest to the median of an endpoint that one of the above has;
	// - the requests or traces with the most sampled time that have no row in this window, as
	//   when they go on into the next. Only their samples' contexts are kept.
	size_t each_sort;
	size_t requests; // of all sorts and processes together, which take turns
	size_t pauses;	 // the longest are kept
};

// The samples, their weights and the distributions all stay. The dropped rows count as
// LOSS_REQUESTS and LOSS_PAUSES. If a request or a context is dropped, the window is rebuilt, so
// that its ids change and its samples lose their times. The outcome depends on nothing but the
// window.
void window_keep_requests(struct profile *window, struct kept_limits limits);
// Drops all but the `count` longest pauses, and counts the others as LOSS_PAUSES.
void profile_keep_longest_pauses(struct profile *profile, size_t count);
