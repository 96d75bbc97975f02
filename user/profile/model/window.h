// A window is what an agent records in a few seconds, and the unit of storing and of pushing. The
// agent, the stores and ingest pass windows between threads; one thread owns each at a time.
#pragma once

#include "profile/model/profile.h"

#define LABEL_HOST "host"
#define LABEL_SERVICE "service"
#define LABEL_VERSION "version"
// The next two are ids, and the three after them are Kubernetes's names.
#define LABEL_CONTAINER "container"
#define LABEL_POD "pod"
#define LABEL_NAMESPACE "namespace"
#define LABEL_POD_NAME "pod_name"
#define LABEL_CONTAINER_NAME "container_name"

// A window's id never changes, and does not depend on the clock.
struct window_id {
	uint64_t origin;   // the random id of the store that first held the window
	uint64_t sequence; // from 1, and rising within that store
};

// All samples of a window count as taken at `profile->start_ns`, whatever their own times.
struct window {
	struct window_id id;
	struct profile *profile;
};

DEFINE_VEC(window_vec, struct window)

// Destroys the windows' profiles too, so use it only on a vector that owns them.
static inline void windows_clear(struct window_vec *windows)
{
	VEC_FOREACH(window, windows)
		profile_destroy(window->profile);
	VEC_FREE(windows);
}
#define cleanup_windows_clear windows_clear
