// Lists the events that -e knows, and says which of them cannot work on this machine. `smolder
// list` and the shell completions call it. It keeps no state.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

// The strings are static.
struct event_listing {
	const char *name;
	const char *summary;
	const char *obstacle; // why it does not work on this machine, or NULL
	unsigned needs;	      // enum event_need, or 0 for a counter or a probe
};

DEFINE_VEC(event_listing_vec, struct event_listing)

void events_list(struct event_listing_vec *listings);
