#include "base/gzip.h"

#include "base/units.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
	STEP_SIZE = 64 * 1024,
	// On profiles, zlib's default level takes three times as long to save a tenth.
	LEVEL = 3,
	MEMORY_LEVEL = 8
};

bool gzip_has_magic(const void *data, size_t size)
{
	return size >= 2 && memcmp(data, "\x1f\x8b", 2) == 0;
}

// Runs `step` on what is left before `end`, and appends its output.
static int pump(z_stream *stream, int (*step)(z_stream *, int), int last_flush, const uint8_t *end,
		struct byte_vec *out)
{
	size_t left = end - stream->next_in;
	VEC_RESERVE(out, STEP_SIZE);
	stream->avail_in = MIN(left, UINT_MAX);
	stream->next_out = out->items + out->count;
	stream->avail_out = STEP_SIZE;
	int status = step(stream, left > UINT_MAX ? Z_NO_FLUSH : last_flush);
	out->count += STEP_SIZE - stream->avail_out;
	return status;
}

void gzip_compress(const void *data, size_t size, struct byte_vec *out)
{
	const uint8_t *start = size ? data : (const void *)"";
	z_stream stream = {.next_in = start};
	if (deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		abort(); // out of memory
	while (pump(&stream, deflate, Z_FINISH, start + size, out) == Z_OK) {
	}
	deflateEnd(&stream);
}

struct error *gzip_decompress(const void *data, size_t size, size_t max_size, struct byte_vec *out)
{
	if (!gzip_has_magic(data, size))
		return error_create("the data is not gzipped");
	const uint8_t *end = (const uint8_t *)data + size;
	z_stream stream = {.next_in = data};
	int status = inflateInit2(&stream, GZIP_WINDOW_BITS);
	size_t before = out->count;
	while (status == Z_OK && out->count - before <= max_size) {
		status = pump(&stream, inflate, Z_NO_FLUSH, end, out);
		if (status == Z_STREAM_END && stream.next_in != end)
			status = inflateReset(&stream);
	}
	inflateEnd(&stream);
	if (out->count - before > max_size)
		return error_errno(EFBIG, "the data unpacks to more than %s",
				   size_format(max_size).text);
	return status == Z_STREAM_END ? NULL : error_create("the gzip data is damaged or cut off");
}
