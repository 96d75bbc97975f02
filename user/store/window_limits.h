// Bounds what a target or a sender can choose freely in a window: the values of the label
// `service`, the requests and pauses, and the warnings. The agent applies the limit on services
// across its windows on the capture thread, and store_write applies all limits to each window on
// its caller's thread.
#pragma once

#include "base/map.h"
#include "profile/model/window.h"

#define MAX_SERVICES 1000
#define MAX_SERVICE_BYTES 255
// The samples of the services beyond the limit get this name, and keep their other labels.
#define SERVICE_OTHER "[other]"
// An agent keeps far fewer requests and pauses. These limits are for a recording that is pushed as
// one window.
#define MAX_WINDOW_REQUESTS 1000
#define MAX_WINDOW_PAUSES 1000
#define MAX_WINDOW_WARNINGS 32
#define MAX_WARNING_BYTES 1024

// Zero-initialise it.
struct service_limit {
	struct map last_seen_ns; // by the hash of the name
	uint64_t renamed;	 // samples that were given SERVICE_OTHER
};

// Admits the window's services while fewer than MAX_SERVICES were seen in the hour before
// `now_ns`, renames the others, and cuts long names. Add no sample to the window afterwards.
void service_limit_apply(struct service_limit *limit, struct profile *window, uint64_t now_ns);
void service_limit_clear(struct service_limit *limit);
#define cleanup_service_limit_clear service_limit_clear

// The outcome depends on nothing but the window, so a window that is sent twice is stored alike.
void window_apply_limits(struct profile *window);
