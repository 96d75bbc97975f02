// This is the one bounds-checked reader for binary formats, which every parser uses, on any thread.
// A read past the end gives zeros and sets `failed`, which stays set, so a parser may read a whole
// record and check once.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct reader {
	const uint8_t *start;
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

static inline struct reader reader_over(const void *data, size_t size)
{
	const uint8_t *start = data ? data : (const void *)"";
	return (struct reader){.start = start, .at = start, .end = start + size};
}

static inline size_t reader_left(const struct reader *reader)
{
	return reader->end - reader->at;
}

static inline size_t reader_offset(const struct reader *reader)
{
	return reader->at - reader->start;
}

static inline void reader_fail(struct reader *reader)
{
	reader->failed = true;
	reader->at = reader->end;
}

static inline void reader_seek(struct reader *reader, uint64_t offset)
{
	if (reader->failed || offset > (uint64_t)(reader->end - reader->start))
		reader_fail(reader);
	else
		reader->at = reader->start + offset;
}

// Returns the next `size` bytes in place, or NULL.
static inline const uint8_t *reader_bytes(struct reader *reader, uint64_t size)
{
	if (reader->failed || size > reader_left(reader)) {
		reader_fail(reader);
		return NULL;
	}
	reader->at += size;
	return reader->at - size;
}

// Returns a reader over the next `size` bytes.
static inline struct reader reader_slice(struct reader *reader, uint64_t size)
{
	const uint8_t *data = reader_bytes(reader, size);
	struct reader slice = reader_over(data, data ? size : 0);
	slice.failed = !data;
	return slice;
}

// Reads an unsigned little-endian integer of at most 8 bytes. Both supported architectures are
// little-endian.
static inline uint64_t reader_le(struct reader *reader, size_t size)
{
	const uint8_t *data = reader_bytes(reader, size);
	uint64_t value = 0;
	if (data)
		memcpy(&value, data, size);
	return value;
}

// Reads an unsigned big-endian integer of 1 to 8 bytes.
static inline uint64_t reader_be(struct reader *reader, size_t size)
{
	return __builtin_bswap64(reader_le(reader, size)) >> (64 - 8 * size);
}

static inline uint8_t reader_u8(struct reader *reader)
{
	return reader_le(reader, 1);
}

// Reads unsigned LEB128, which is also protobuf's varint.
static inline uint64_t reader_uleb(struct reader *reader)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 70; shift += 7) {
		uint8_t byte = reader_u8(reader);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return reader->failed ? 0 : value;
	}
	reader_fail(reader);
	return 0;
}

static inline int64_t reader_sleb(struct reader *reader)
{
	const uint8_t *first = reader->at;
	uint64_t value = reader_uleb(reader);
	size_t bits = 7 * (reader->at - first);
	if (!reader->failed && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

// Returns a NUL-terminated string in place, or "" if the terminator is missing.
static inline const char *reader_string(struct reader *reader)
{
	const uint8_t *nul = memchr(reader->at, 0, reader_left(reader));
	if (!nul) {
		reader_fail(reader);
		return "";
	}
	return (const char *)reader_bytes(reader, nul + 1 - reader->at);
}
