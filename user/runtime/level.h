// Defines the interface to whatever reads a level, such as the resident memory or the classes on a
// heap, from a running process. Each reader is a `struct level_reader` with a row in
// record/levels.c. `record` calls it on the main thread and the agent on a worker, so a reader has
// no globals, prints nothing, and neither stops the process nor writes to it.
#pragma once

#include "profile/model/profile.h"

#include <sys/types.h>

// A set of events.
#define LEVEL_BIT(event_id) (1u << (event_id))

// A member that is zero leaves the choice to the reader.
struct level_limits {
	uint64_t memory_bytes; // that the reader may allocate for itself
	bool frugal;	       // estimate where an exact answer would take much CPU time
};

struct level_request {
	pid_t pid;
	unsigned events; // the LEVEL_BIT of each event that is wanted of this reader
	struct level_limits limits;
	// The samples get these labels and this time. The labels are a set of the profile that is
	// filled.
	uint32_t labels;
	uint64_t time_ns;
	// Where the reader may keep what helps it with the next reading of this process; or NULL if
	// there will be none.
	void **memo;
};

struct level_reader {
	// The LEVEL_BIT of each event that it reads. It is called once for all of them, so that
	// they can share a pass over the process.
	unsigned events;
	// Adds samples with level_add, and a warning for each figure that is approximate or left
	// out. It fails if it has no answer at all, and has then added no sample.
	struct error *(*read)(const struct level_request *request, struct profile *profile);
	void (*forget)(void *memo); // or NULL if it keeps none
};

// Adds `bytes` in `count` things, such as objects, under a stack of the profile.
static inline void level_add(struct profile *profile, const struct level_request *request,
			     enum event_id id, uint32_t stack, uint64_t count, uint64_t bytes)
{
	struct event event = event_from_descriptor(event_descriptor(id));
	profile_add_sample(profile, (struct sample){
					    .time_ns = request->time_ns,
					    .count = count,
					    .weight = bytes,
					    .event = profile_add_event(profile, &event),
					    .stack = stack,
					    .labels = request->labels,
				    });
}
