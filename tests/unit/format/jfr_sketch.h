// Builds JFR chunks byte by byte, with types that Smolder's own writer does not have. The tests of
// what the reader leaves out and of its limits include it.
#pragma once

#include "format/jfr/encoding.h"
#include "support/formats.h"

#include <endian.h>

enum {
	SKETCH_LONG = 10,
	SKETCH_STACK,
	SKETCH_EXECUTION,
	SKETCH_SLEEP,
	SKETCH_DATA_LOSS
};

// Appends the event, and empties it.
static inline void jfr_sketch_add(struct byte_vec *chunk, struct byte_vec *event)
{
	// The JDK too pads the size to four bytes.
	for (size_t i = 0, size = event->count + 4; i < 4; i++, size >>= 7)
		VEC_PUSH(chunk, (size & 0x7f) | (i < 3 ? 0x80 : 0));
	VEC_APPEND(chunk, event->items, event->count);
	VEC_FREE(event);
}

// The header and the types. Each type but the first has one field.
static inline struct byte_vec jfr_sketch_start(void)
{
	static const char *const types[][5] = {
		{"10", "long"},
		{"11", "jdk.types.StackTrace", "truncated", "10", "false"},
		{"12", "jdk.ExecutionSample", "stackTrace", "11", "true"},
		{"13", "jdk.ThreadSleep", "stackTrace", "11", "true"},
		{"14", "jdk.DataLoss", "amount", "10", "false"},
	};
	static const char *const words[] = {"root", "class", "field", "id", "name", "constantPool"};
	struct byte_vec chunk = {0}, event = {0};
	VEC_EXTEND(&chunk, JFR_HEADER_SIZE);
	JFR_PUT_NUMBERS(&event, JFR_METADATA_EVENT, 0, 0, 0,
			ARRAY_SIZE(words) + 5 * ARRAY_SIZE(types));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		jfr_put_string(&event, words[i]);
	for (size_t i = 0; i < 5 * ARRAY_SIZE(types); i++)
		jfr_put_string(&event, types[i / 5][i % 5] ?: "");
	JFR_PUT_NUMBERS(&event, 0, 0, ARRAY_SIZE(types));
	for (size_t i = 0, at = ARRAY_SIZE(words); i < ARRAY_SIZE(types); i++, at += 5) {
		JFR_PUT_NUMBERS(&event, 1, 2, 3, at, 4, at + 1, i > 0);
		if (i)
			JFR_PUT_NUMBERS(&event, 2, 3, 4, at + 2, 1, at + 3, 5, at + 4, 0);
	}
	jfr_sketch_add(&chunk, &event);
	return chunk;
}

// The header declares `size`, whatever the chunk holds.
static inline struct blob jfr_sketch_finish(struct byte_vec chunk, uint64_t size)
{
	const uint64_t fields[] = {0x464c520000020000, size, 0, JFR_HEADER_SIZE, 1, 1, 0, 1000};
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		memcpy(chunk.items + 8 * i, &(uint64_t){htobe64(fields[i])}, 8);
	return blob_keep((struct blob){(char *)chunk.items, chunk.count});
}
