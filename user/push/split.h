// Cuts a window into the parts that Pyroscope and OTLP receivers take, each of one event and one
// service and within their limits. Those two protocols call it, on the thread that pushes.
#pragma once

#include "push/protocol.h"

struct part {
	struct profile *profile;    // with one event; the encoder may change it
	const char *service, *host; // never NULL; the host may be ""
	uint64_t id[2];		    // the same whenever this part of this window is sent
};

struct split_rules {
	size_t max_samples, max_bytes;
	// Appends the part's body, and returns the size that counts against `max_bytes`.
	size_t (*encode)(const struct part *part, struct byte_vec *body);
};

// A single sample that exceeds `max_bytes` is left to the receiver to refuse.
void split_window(const struct window *window, const struct split_rules *rules, struct bodies *out);
