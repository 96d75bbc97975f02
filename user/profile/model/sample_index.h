// Finds the sample of a profile that a new sample merges with: the one with the same time, event,
// stack, labels and context. It holds only hashes and positions, and compares with the samples
// themselves, so a look-up reads two places in memory. profile.c calls it, on the thread that
// changes the profile.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sample;

struct sample_slot {
	uint32_t hash;
	uint32_t place; // the sample's position plus 1, or 0 in a free slot
};

// A zero-initialised index is empty.
struct sample_index {
	struct sample_slot *slots;
	size_t capacity; // 0 or a power of two
	size_t count;
};

uint32_t sample_index_hash(const struct sample *sample);

// Starts to fetch the memory that look-ups of these hashes will read, so that their waits overlap.
void sample_index_prefetch(const struct sample_index *index, const struct sample *samples,
			   const uint32_t *hashes, size_t hash_count);

// Returns the position of the sample among `samples` that `wanted` merges with. If there is none,
// it returns `count`, and the caller must append `wanted` there. A sample that was changed or moved
// after it was added may not be found, but a wrong sample is never returned.
size_t sample_index_add(struct sample_index *index, const struct sample *samples, size_t count,
			const struct sample *wanted, uint32_t hash);

// Frees the table and leaves the index empty.
void sample_index_clear(struct sample_index *index);
