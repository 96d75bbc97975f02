// Finds the thread that a pause had to wait for, among the latest samples of the threads that a
// runtime would wait for. It takes no samples of its own, so a pause that is reached in less than
// about two intervals may have no such thread. pauses.c calls it on the capture thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LATE_SAMPLES 64

// A time in which a thread could not stop for a pause.
struct late_sample {
	uint64_t end_ns, length_ns; // monotonic
	uint32_t tid, labels, stack;
};

// Zero-initialise it.
struct late_samples {
	struct late_sample latest[LATE_SAMPLES];
	size_t count; // of all samples that were ever added
};

static inline void late_samples_add(struct late_samples *samples, struct late_sample sample)
{
	samples->latest[samples->count++ % LATE_SAMPLES] = sample;
}

// Returns the sample that best shows why the threads took until `reached_ns` to stop, or NULL.
const struct late_sample *late_samples_find(const struct late_samples *samples, uint64_t start_ns,
					    uint64_t reached_ns);
