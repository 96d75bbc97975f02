// Builds made-up profiles of a server, with requests, their samples and pauses. The tests of the
// request report and of the formats use it, where the answer has to be known by construction.
#pragma once

#include "profile/model/request.h"
#include "support/sketch.h"

// One part of a request. The stack is written as in support/sketch.h.
struct traffic_step {
	const char *stack; // or NULL if no sample covers this part
	const char *state;
	double ms;
	const char *labels; // KEY=VALUE,KEY=VALUE; or NULL
};

struct traffic_request {
	const char *endpoint;
	double at_ms; // from the start of the window
	unsigned thread, flags;
	struct traffic_step steps[6]; // up to one without a state
};

// An empty window of the process 40, as long as that of a sketch.
struct profile *traffic_create(void);
// Adds the row, its duration and one wall sample for each step. Each request gets a trace id.
struct request *traffic_add(struct profile *profile, struct traffic_request request);
// `late_stack` may be NULL.
void traffic_pause(struct profile *profile, double at_ms, double ms, double reach_ms,
		   const char *cause, const char *late_stack);
// A few hundred requests, some pauses and distributions of waits.
struct profile *traffic_random(uint64_t seed);
// Everything but the header, as text in which ids play no part.
char *traffic_describe(const struct profile *profile);
