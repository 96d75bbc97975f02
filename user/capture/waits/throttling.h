// Divides a wait for a CPU into the time in which the cgroup's quota held the thread back, and the
// time in which other threads had the CPUs. It is pure arithmetic, which accounting.c calls on the
// capture thread.
#pragma once

#include "base/attributes.h"
#include "bpf/abi/messages.h"

#include <stdbool.h>
#include <stdint.h>

// Getting a thread back on a CPU takes this long even on an idle machine.
#define THROTTLING_SLACK_NS 200000

// Gives the edges of three parts of [from_ns, until_ns), of which the middle one is throttled. Any
// of them can be empty.
static inline void throttling_split(const struct throttling *throttling, uint64_t from_ns,
				    uint64_t until_ns, uint64_t ret_ns[4])
{
	uint64_t begin_ns = MAX(throttling->from_ns, from_ns);
	uint64_t end_ns = MIN(throttling->until_ns, until_ns);
	ret_ns[0] = ret_ns[1] = ret_ns[2] = from_ns;
	ret_ns[3] = until_ns;
	if (begin_ns >= end_ns)
		return;
	ret_ns[1] = begin_ns - from_ns < THROTTLING_SLACK_NS ? from_ns : begin_ns;
	ret_ns[2] = until_ns - end_ns < THROTTLING_SLACK_NS ? until_ns : end_ns;
}

// A short wait stands for other waits too, so it is not divided. Its larger part decides its state.
static inline bool throttling_dominates(const struct throttling *throttling, uint64_t from_ns,
					uint64_t until_ns)
{
	return 2 * (throttling->until_ns - throttling->from_ns) > until_ns - from_ns;
}
