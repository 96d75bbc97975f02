// Copies samples from one profile into another, where their ids differ. Views, stores and pushes
// call it, from any thread that owns both profiles.
#pragma once

#include "profile/model/profile.h"

// Set `to` and `from` and leave the rest zero. It remembers what it has copied, so each frame,
// stack and label set is translated once. Both profiles may grow meanwhile.
struct copier {
	struct profile *to;
	const struct profile *from;
	struct u32_vec frames, stacks, label_sets; // by id in `from`; 0 until copied
	struct u32_vec scratch;
};

// Each takes an id in `from` and gives the id in `to`.
uint32_t copier_string(struct copier *copier, uint32_t string);
uint32_t copier_frame(struct copier *copier, uint32_t frame);
uint32_t copier_stack(struct copier *copier, uint32_t stack);
uint32_t copier_labels(struct copier *copier, uint32_t labels);
void copier_sample(struct copier *copier, const struct sample *sample);
// These add one row of `from` to `to`.
void copier_request(struct copier *copier, const struct request *request);
void copier_distribution(struct copier *copier, const struct distribution *distribution);
void copier_pause(struct copier *copier, const struct pause *pause);
// Adds all requests, distributions and pauses.
void copier_tables(struct copier *copier);

// Frees what the copier remembers, and keeps `to` and `from`.
void copier_clear(struct copier *copier);
#define cleanup_copier_clear copier_clear

// Adds events, losses, warnings and properties (see profile_merge_property), and widens the window.
void profile_merge_header(struct profile *to, const struct profile *from);
// Does the same, and also adds every sample, request, distribution and pause.
void profile_merge(struct profile *to, const struct profile *from);
