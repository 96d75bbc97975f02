// Says what each type of JFR event adds to a profile, and holds the state that must last from one
// chunk to the next. recording.c calls it for each event, on the thread that runs the import.
#pragma once

#include "format/jfr/constants.h"
#include "format/jfr/leaks.h"
#include "format/jfr/omissions.h"
#include "format/jfr/peers.h"
#include "format/jfr/settings.h"

// The roles are in the order that the profile's events get.
enum jfr_role {
	ROLE_CPU,
	ROLE_CPU_TIME,
	ROLE_WALL,
	ROLE_ALLOC,
	ROLE_LOCK,
	ROLE_NATIVE,
	ROLE_IO,
	ROLE_NATIVEMEM,
	ROLE_LIVE,
	ROLE_OLD_OBJECTS,
	ROLE_COUNT
};

struct jfr_recording {
	struct import *import;
	struct jfr_settings settings;
	size_t earlier_event_count;
	uint32_t events[ROLE_COUNT]; // the index + 1
	VEC(struct sample) pending;  // for import_add_samples
	struct map waits;	     // from the hash of labels, stack and state to labels
	// The first jdk.ObjectAllocationSample of each thread, and the largest weight among all
	// later samples.
	struct map allocating_threads;
	VEC(struct sample) first_allocations;
	uint64_t largest_allocation;
	struct jfr_peers peers;
	struct jfr_leaks leaks;
	// Each dump lists the old objects again, so only the last chunk that has old objects is
	// used.
	VEC(struct sample) old_objects;
	uint64_t chunk_count, old_objects_chunk;
	struct jfr_omissions omissions;

	// The next two belong to the current chunk.
	struct jfr_chunk *chunk;
	struct jfr_constants constants;
};

enum handler_trait {
	HANDLER_MERGEABLE = 1, // see struct jfr_source
	HANDLER_FREES = 2,     // its events have no stack, and matter only for leaks
};

struct jfr_handler {
	const char *type;
	// The sample has its time, count, stack and thread.
	struct error *(*read)(struct jfr_recording *, const struct jfr_record *, struct sample);
	enum jfr_role only_role; // unless it is ROLE_CPU, the one event that this type adds to
	unsigned traits;	 // enum handler_trait
};

#define JFR_HANDLER_COUNT 21
extern const struct jfr_handler jfr_handlers[JFR_HANDLER_COUNT];

struct event jfr_role_event(const struct jfr_recording *recording, enum jfr_role role);
// Whether the import's options ask only for other events.
bool jfr_role_is_unwanted(const struct jfr_recording *recording, enum jfr_role role);
// Gives the index of the role's event, and adds that event to the profile if it is new.
MUST_CHECK struct error *jfr_role_find_event(struct jfr_recording *recording, enum jfr_role role,
					     uint32_t *ret);
// Adds the samples that had to wait for the end of the recording to `pending`.
MUST_CHECK struct error *jfr_handlers_finish(struct jfr_recording *recording);
