#include "base/protobuf.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_DELIMITED = 2,
	WIRE_FIXED32 = 5
};

static void put_key(struct byte_vec *out, uint32_t field, enum wire_type type)
{
	protobuf_varint(out, (uint64_t)field << 3 | type);
}

void protobuf_number(struct byte_vec *out, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	put_key(out, field, WIRE_VARINT);
	protobuf_varint(out, value);
}

void protobuf_fixed64(struct byte_vec *out, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	put_key(out, field, WIRE_FIXED64);
	VEC_APPEND(out, &value, sizeof(value));
}

void protobuf_bytes(struct byte_vec *out, uint32_t field, const void *data, size_t size)
{
	put_key(out, field, WIRE_DELIMITED);
	protobuf_varint(out, size);
	VEC_APPEND(out, data, size);
}

void protobuf_string(struct byte_vec *out, uint32_t field, const char *text)
{
	protobuf_bytes(out, field, text, strlen(text));
}

size_t protobuf_begin(struct byte_vec *out, uint32_t field)
{
	put_key(out, field, WIRE_DELIMITED);
	VEC_PUSH(out, 0); // most lengths fit in one byte
	return out->count;
}

void protobuf_end(struct byte_vec *out, size_t start)
{
	size_t size = out->count - start, extra = 0;
	for (size_t rest = size >> 7; rest; rest >>= 7)
		extra++;
	if (extra) {
		VEC_RESERVE(out, extra);
		memmove(out->items + start + extra, out->items + start, size);
		out->count += extra;
	}
	for (size_t i = 0; i <= extra; i++, size >>= 7)
		out->items[start - 1 + i] = (size & 0x7f) | (i < extra ? 0x80 : 0);
}

// Nearly all numbers take one or two bytes. A failed reader has no bytes left.
static inline uint64_t read_varint(struct reader *reader)
{
	const uint8_t *at = reader->at;
	if (reader_left(reader) < 2 || at[0] & at[1] & 0x80)
		return reader_uleb(reader);
	unsigned is_long = at[0] >> 7;
	reader->at += 1 + is_long;
	return (at[0] & 0x7f) | (at[1] * is_long) << 7;
}

__attribute__((always_inline)) static inline bool read_field(struct reader *message,
							     struct protobuf_field *field)
{
	if (!reader_left(message))
		return false;
	uint64_t key = read_varint(message);
	*field = (struct protobuf_field){.id = key >> 3, .data = reader_over(NULL, 0)};
	switch (key & 7) {
	case WIRE_VARINT:
		field->number = read_varint(message);
		break;
	case WIRE_FIXED64:
		field->number = reader_le(message, 8);
		break;
	case WIRE_FIXED32:
		field->number = reader_le(message, 4);
		break;
	case WIRE_DELIMITED:
		field->delimited = true;
		field->data = reader_slice(message, read_varint(message));
		break;
	default:
		reader_fail(message);
	}
	if (!field->id || key > UINT32_MAX)
		reader_fail(message);
	return !message->failed;
}

bool protobuf_next(struct reader *message, struct protobuf_field *field)
{
	return read_field(message, field);
}

bool protobuf_append_numbers(const struct protobuf_field *field, size_t max_count,
			     struct u64_vec *numbers)
{
	if (!field->delimited && numbers->count < max_count)
		VEC_PUSH(numbers, field->number);
	struct reader packed = field->data;
	while (reader_left(&packed) && numbers->count < max_count)
		VEC_PUSH(numbers, read_varint(&packed));
	return !packed.failed;
}

bool protobuf_read_numbers(struct reader message, uint64_t *numbers, size_t count)
{
	for (struct protobuf_field field; read_field(&message, &field);)
		if (field.id < count)
			numbers[field.id] = field.number;
	return !message.failed;
}
