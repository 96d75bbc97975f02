#include "http/body.h"

// A body up to this size does not count against the budget, so that errors, acknowledgements and
// /healthz always get through. The limit on connections bounds the sum of such bodies.
#define UNCOUNTED_BYTES 4096

void body_append(struct body *body, const void *data, size_t size)
{
	bool was_whole = body_is_whole(body);
	body->wanted += size;
	if (was_whole && (body->wanted <= MAX(body->reservation.bytes, UNCOUNTED_BYTES) ||
			  reservation_resize(&body->reservation, body->wanted))) {
		VEC_APPEND(&body->bytes, data, size);
		return;
	}
	VEC_FREE(&body->bytes);
	reservation_release(&body->reservation);
}

static ssize_t write_piece(void *body, const char *data, size_t size)
{
	body_append(body, data, size);
	return (ssize_t)size;
}

FILE *body_open(struct body *body)
{
	return fopencookie(body, "w", (cookie_io_functions_t){.write = write_piece});
}

void body_clear(struct body *body)
{
	VEC_FREE(&body->bytes);
	reservation_release(&body->reservation);
	body->wanted = 0;
}
