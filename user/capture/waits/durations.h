// Works out how many waits, and of what length, a sample stands for in the distributions. A wait
// that is shorter than the interval is sampled with a chance in proportion to its length, so it
// stands for as many waits like it as fit into its weight. accounting.c calls this on the capture
// thread.
#pragma once

#include "base/hash.h"
#include "bpf/abi/messages.h"

#include <stdbool.h>

struct duration {
	uint64_t began_ns, length_ns;
	uint64_t count;
	bool estimated;
};

// `part` picks the sample's blocked or its runnable interval, which must not be empty.
static inline struct duration duration_of_sample(const struct sample_message *sample, int part)
{
	uint64_t weight_ns = sample->intervals[part].length_ns;
	uint64_t began_ns = part ? sample->woken_ns : sample->since_ns;
	if (sample->intervals[part].timeline >= TIMELINE_LONG_BLOCKED)
		return (struct duration){began_ns, weight_ns, .count = 1};
	uint64_t length_ns = ((part ? sample->header.time_ns : sample->woken_ns) - began_ns) ?: 1;
	// Rounding at random keeps the sum of many counts true.
	uint64_t noise_ns = hash_bytes(&began_ns, sizeof(began_ns)) % length_ns;
	return (struct duration){began_ns, length_ns, (weight_ns + noise_ns) / length_ns, true};
}
