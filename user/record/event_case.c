#include "record/event_case.h"

#include "base/alloc.h"
#include "capture/events/list.h"
#include "profile/model/event.h"

#include <ctype.h>
#include <string.h>

// A listed name with a ':' stands for many events, and only its part up to the ':' is fixed.
static bool copy_listed(const struct event_listing_vec *listings, char *name, size_t length)
{
	VEC_FOREACH(listing, listings) {
		const char *colon = strchr(listing->name, ':');
		size_t fixed = colon ? (size_t)(colon + 1 - listing->name) : strlen(listing->name);
		if ((colon || fixed == length) && strncasecmp(name, listing->name, fixed) == 0) {
			memcpy(name, listing->name, fixed);
			return true;
		}
	}
	return false;
}

static void lower_alias(char *name, size_t length)
{
	CLEANUP(free) char *lower = xstrndup(name, length);
	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	// The aliases of counters, such as branch-miss, have a '-', which no function has.
	if (event_descriptor_parse(lower)->summary || (strchr(lower, '-') && !strchr(lower, ':')))
		memcpy(name, lower, length);
}

void events_fix_case(char *events)
{
	CLEANUP(vec_free) struct event_listing_vec listings = {0};
	events_list(&listings);
	for (char *name = events; *name; name += strspn(name, ",")) {
		size_t length = strcspn(name, "@,");
		if (!copy_listed(&listings, name, length))
			lower_alias(name, length);
		name += strcspn(name, ",");
	}
}
