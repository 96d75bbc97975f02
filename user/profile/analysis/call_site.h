// Finds the place in a stack that a report names: the application's own method, and what it called.
// The analyses of waits, of requests and by time call it, on the thread that writes the output.
#pragma once

#include "base/map.h"
#include "profile/model/profile.h"

// The place in a stack that asked for a wait. Each field is a frame's id, or 0.
struct call_site {
	uint32_t caller; // the innermost frame of the highest rank (see origin_rank)
	uint32_t callee; // what the caller called
	uint32_t lock;	 // the class that a `lock` stack ends in
	uint32_t waker;	 // like `caller`, in the thread that ended the wait
};

// Remembers the sites of one profile. Set `profile`, and leave the rest zero.
struct call_sites {
	const struct profile *profile;

	struct map origins;  // by frame: its origin plus 1
	struct map by_stack; // the index in `found`, plus 1
	VEC(struct call_site) found;
};

struct call_site call_sites_find(struct call_sites *sites, uint32_t stack);
void call_sites_clear(struct call_sites *sites);
