// The events that -e knows, for people to choose from.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

// The strings are static.
struct event_listing {
	const char *name;
	const char *summary;
	const char *obstacle; // why it does not work on this machine, or NULL
	bool needs_jvm;
};

DEFINE_VEC(event_listing_vec, struct event_listing)

void events_list(struct event_listing_vec *listings);
