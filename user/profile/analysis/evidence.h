// Decides whether delays are evidence of a cause, or could be the chance stalls of a busy machine.
// It compares the delays with the same requests' waits for a CPU, because any thread or service
// that they wait for on this machine stalls about as often and as long. slow_requests.c calls it,
// on any thread.
#pragma once

#include "base/vec.h"

// A request that was held up.
struct delay {
	uint64_t start_ns, end_ns; // of the request
	uint64_t ns;
};

DEFINE_VEC(delays, struct delay)

enum evidence {
	EVIDENCE_TOO_LITTLE,   // too few occasions for delays this short
	EVIDENCE_WITHIN_NOISE, // enough of them, but the waits for a CPU were as bad
	EVIDENCE_FEW_BUT_LONG, // one or two occasions, of a length that chance does not explain
	EVIDENCE_REPEATED,
};

// One stall delays all requests that are under way, but must count as one occasion. This keeps the
// longest delay of each occasion, and sorts the delays so that the longest comes first.
void delays_reduce_to_occasions(struct delays *delays);

// Both lists must have been reduced to occasions. `noise` holds the waits for a CPU.
enum evidence evidence_of(const struct delays *occasions, const struct delays *noise);
