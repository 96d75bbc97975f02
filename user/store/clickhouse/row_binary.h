// Writes and reads ClickHouse's RowBinary format, which has little-endian integers, and strings and
// arrays after a LEB128 length. Integers are read with base/reader.h. The other files of this
// folder call it, from any thread.
#pragma once

#include "base/alloc.h"
#include "base/reader.h"
#include "base/vec.h"

struct row_text {
	const char *data; // in place, without a NUL
	size_t size;
};

static inline void row_put_integer(struct byte_vec *rows, uint64_t value, size_t size)
{
	VEC_APPEND(rows, &value, size);
}

static inline void row_put_u64(struct byte_vec *rows, uint64_t value)
{
	row_put_integer(rows, value, sizeof(value));
}

static inline void row_put_length(struct byte_vec *rows, size_t length)
{
	for (; length > 0x7f; length >>= 7)
		VEC_PUSH(rows, (length & 0x7f) | 0x80);
	VEC_PUSH(rows, length);
}

static inline void row_put_string(struct byte_vec *rows, const char *text)
{
	row_put_length(rows, strlen(text));
	VEC_APPEND(rows, text, strlen(text));
}

static inline uint64_t row_get_u64(struct reader *rows)
{
	return reader_le(rows, sizeof(uint64_t));
}

// Reads the length of a string or an array, which is never more than the bytes that are left.
static inline size_t row_get_length(struct reader *rows)
{
	uint64_t length = reader_uleb(rows);
	if (length > reader_left(rows))
		reader_fail(rows);
	return rows->failed ? 0 : length;
}

static inline struct row_text row_get_text(struct reader *rows)
{
	size_t size = row_get_length(rows);
	const char *data = (const char *)reader_bytes(rows, size);
	return (struct row_text){data ? data : "", size};
}

// The caller frees it.
static inline char *row_get_string(struct reader *rows)
{
	struct row_text text = row_get_text(rows);
	return xstrndup(text.data, text.size);
}
