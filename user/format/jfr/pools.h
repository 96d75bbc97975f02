// Turns a profile's stacks, threads and classes into the constants of a chunk that is being
// written. The JFR writer calls it, on the thread that writes the output.
#pragma once

#include "base/map.h"
#include "profile/model/profile.h"

struct jfr_pools {
	const struct profile *profile;
	uint32_t first_id;
	// Encoded constants. The id of each is `first_id` plus its index.
	struct intern symbols, classes, methods, stacks, threads;
	struct u64_vec thread_ids; // by index: these are the tids, where possible
	struct map taken_thread_ids, known_stacks, known_threads;
	struct u32_vec method_of; // by frame
	struct byte_vec entry;
};

void jfr_pools_init(struct jfr_pools *pools, const struct profile *profile);
void jfr_pools_clear(struct jfr_pools *pools);
#define cleanup_jfr_pools_clear jfr_pools_clear

struct jfr_stack_ids {
	uint32_t stack;
	uint32_t class; // or 0
};

// With `split_class`, a leaf that is the class of a lock or an allocation is not part of the stack.
struct jfr_stack_ids jfr_pools_stack(struct jfr_pools *pools, uint32_t stack, bool split_class);
uint64_t jfr_pools_thread(struct jfr_pools *pools, uint32_t labels);

// Appends the pools of a checkpoint event, with their count.
void jfr_pools_put(const struct jfr_pools *pools, struct byte_vec *out);
