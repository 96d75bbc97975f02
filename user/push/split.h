// Cuts a window into the parts that Pyroscope and OTLP receivers take, each of one event and one
// service and within their limits. Those two protocols call it, on the thread that pushes.
#pragma once

#include "push/protocol.h"

#define MAX_PART_LABELS 8

struct part {
	struct profile *profile; // with one event; the encoder may change it
	const char *service;	 // never NULL
	// The values of the rules' `part_labels`, or "". Its samples lack these labels.
	const char *values[MAX_PART_LABELS];
	uint64_t id[2]; // the same whenever this part of this window is sent
};

// Pyroscope is the strictest receiver, also behind a Collector, so every part fits its default
// limits (pkg/validation/limits.go, 2.2). Samples have no `service`, `pid`, `tid` or `thread`.
struct split_rules {
	// Beside the service and the event, all samples of a part agree in these labels.
	const char *part_labels[MAX_PART_LABELS];
	size_t max_sample_labels;
	// This optional function spells a label's key as the receiver needs it. The caller frees
	// the result.
	char *(*spell_key)(const char *key);
	// Appends the part's body, and returns the size that counts against the limit.
	size_t (*encode)(const struct part *part, struct byte_vec *body);
};

// A single sample that exceeds the limit of bytes is left to the receiver to refuse.
void split_window(const struct window *window, const struct split_rules *rules, struct bodies *out);
