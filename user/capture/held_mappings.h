// Keeps the samples of mappings for as long as some part of each mapping is still mapped. A
// sample's weight is always the size of that part. capture/held.c calls it on the capture thread.
#pragma once

#include "bpf/abi/messages.h"
#include "profile/model/profile.h"

#define MAX_HELD_MAPPINGS 65536

struct held_mapping {
	uint64_t process; // a hash of its pid and image
	uint64_t start;
	struct sample sample;
};

// Zero-initialise it, and free `ranges`.
struct held_mappings {
	VEC(struct held_mapping) ranges; // by process and start; none overlap
	uint64_t refused;		 // ranges that did not fit
};

// The new mapping replaces whatever the process had there.
void held_mappings_add(struct held_mappings *mappings, const struct message_header *process,
		       uint64_t start, const struct sample *sample);
// As munmap does, it rounds the size up to whole pages.
void held_mappings_remove(struct held_mappings *mappings, const struct message_header *process,
			  uint64_t start, uint64_t size);
