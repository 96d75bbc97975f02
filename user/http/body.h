// Holds the body of a request or of a reply in memory, within a budget that all connections share.
// Only the HTTP server calls it, on the connection's thread.
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "http/budget.h"

// Set the reservation's budget, and leave the rest zero.
struct body {
	struct reservation reservation;
	struct byte_vec bytes;
	// This is the size that the body would have. It exceeds `bytes` once the body has run out
	// of room.
	size_t wanted;
};

// A body that runs out of room drops what it holds, and from then on only counts.
void body_append(struct body *body, const void *data, size_t size);
// A stream that appends to the body. Closing it leaves the body as it is.
FILE *body_open(struct body *body);
// Leaves it empty, and ready for use.
void body_clear(struct body *body);

static inline bool body_is_whole(const struct body *body)
{
	return body->bytes.count == body->wanted;
}
