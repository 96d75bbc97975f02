// Encodes a profile's requests and pauses for the viewer's timeline, in the layout that
// format/viewer_data.h describes. Only viewer_data.c calls it, on the thread that writes the
// output.
#pragma once

#include "base/json.h"
#include "profile/model/request.h"

// A zero-initialised struct is empty.
struct viewer_spans {
	struct intern details; // what many rows share
	struct byte_vec tables;
};

// Adds all of the profile's rows, with times that count from `start_ns`.
void viewer_spans_encode(struct viewer_spans *spans, const struct profile *profile,
			 uint64_t start_ns);
void viewer_spans_write_details(const struct viewer_spans *spans, const struct profile *profile,
				struct json_writer *json);
void viewer_spans_clear(struct viewer_spans *spans);

// Writes the member "labels", with the pool of a thread that has no label for it.
void viewer_write_labels(const struct profile *profile, uint32_t id, struct json_writer *json);

// Appends the difference from `*last` in zigzag encoding, and then sets `*last` to the value.
void viewer_add_delta(struct byte_vec *column, uint64_t *last, uint64_t value);
