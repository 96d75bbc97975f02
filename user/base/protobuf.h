// Writes and reads the wire format of Protocol Buffers, and leaves the schema to its callers. The
// pprof and OTLP formats and the push protocols use it. It keeps no state, so any thread may call
// it.
#pragma once

#include "base/reader.h"
#include "base/vec.h"

// The writing functions all append to `out`.

// Writes a bare number, which is an item of a packed field.
static inline void protobuf_varint(struct byte_vec *out, uint64_t value)
{
	VEC_RESERVE(out, 10);
	for (; value >= 0x80; value >>= 7)
		out->items[out->count++] = value | 0x80;
	out->items[out->count++] = value;
}

// These two leave out a zero, which is the default.
void protobuf_number(struct byte_vec *out, uint32_t field, uint64_t value);
void protobuf_fixed64(struct byte_vec *out, uint32_t field, uint64_t value);
// These two write an empty value too, as a repeated field needs.
void protobuf_bytes(struct byte_vec *out, uint32_t field, const void *data, size_t size);
void protobuf_string(struct byte_vec *out, uint32_t field, const char *text);
// Call these around a nested message or a packed field. protobuf_end takes what protobuf_begin
// returned.
size_t protobuf_begin(struct byte_vec *out, uint32_t field);
void protobuf_end(struct byte_vec *out, size_t start);

// The rest of this file reads messages.

struct protobuf_field {
	uint32_t id;
	bool delimited;	    // a string, a message or a packed field
	uint64_t number;    // 0 if delimited
	struct reader data; // empty unless delimited
};

// Returns false at the end of the message, and where it is malformed or cut off, which sets
// `failed`.
bool protobuf_next(struct reader *message, struct protobuf_field *field);
#define PROTOBUF_FOREACH(field, message) \
	for (struct protobuf_field field; protobuf_next(message, &(field));)

// Appends one occurrence of a repeated varint field, packed or not, until there are `max_count`
// numbers. Returns false if it is malformed.
bool protobuf_append_numbers(const struct protobuf_field *field, size_t max_count,
			     struct u64_vec *numbers);
// Reads a message of numbers. It sets numbers[ID] for each field whose ID is below `count`. Returns
// false if it is malformed.
bool protobuf_read_numbers(struct reader message, uint64_t *numbers, size_t count);
