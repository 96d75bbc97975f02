// The constants and numbers of the JFR file format, version 2.
#pragma once

#include "base/reader.h"
#include "base/vec.h"

#define JFR_MAGIC "FLR" // and its NUL
#define JFR_MAJOR_VERSION 2
#define JFR_HEADER_SIZE 68
// What async-profiler gives native code, since the JDK insists on a descriptor.
#define JFR_NO_DESCRIPTOR "()L;"
// What the JDK gives a time that does not apply.
#define JFR_NO_VALUE ((uint64_t)INT64_MIN)

// Smolder's own jdk.ActiveSetting records: the version of what it adds (docs/formats.md), and the
// event that the wall-clock samples stand for.
#define JFR_VERSION_SETTING "smolder"
#define JFR_ADDITIONS_VERSION 1
#define JFR_WALL_EVENT_SETTING "wallEvent"

// The two type ids that are the same in every file.
enum {
	JFR_METADATA_EVENT = 0,
	JFR_CHECKPOINT_EVENT = 1
};

enum jfr_string_encoding {
	JFR_STRING_NULL,
	JFR_STRING_EMPTY,
	JFR_STRING_CONSTANT,
	JFR_STRING_UTF8,
	JFR_STRING_UTF16,
	JFR_STRING_LATIN1,
};

// LEB128, except that a ninth byte is the last and all of it counts.
static inline uint64_t jfr_number(struct reader *reader)
{
	uint64_t value = 0;
	const uint8_t *at = reader->at;
	for (unsigned shift = 0; at < reader->end; shift += 7) {
		uint64_t byte = *at++;
		if (byte < 0x80 || shift == 56) {
			reader->at = at;
			return value | byte << shift;
		}
		value |= (byte & 0x7f) << shift;
	}
	reader_fail(reader);
	return 0;
}

static inline void jfr_put_number(struct byte_vec *out, uint64_t value)
{
	VEC_RESERVE(out, 9);
	for (int i = 0; i < 8 && value >= 0x80; i++, value >>= 7)
		out->items[out->count++] = value | 0x80;
	out->items[out->count++] = value;
}

#define JFR_PUT_NUMBERS(out, ...) \
	({ \
		const uint64_t numbers_[] = {__VA_ARGS__}; \
		for (size_t i_ = 0; i_ < sizeof(numbers_) / sizeof(*numbers_); i_++) \
			jfr_put_number(out, numbers_[i_]); \
	})

static inline void jfr_put_bytes(struct byte_vec *out, const char *text, size_t length)
{
	JFR_PUT_NUMBERS(out, JFR_STRING_UTF8, length);
	VEC_APPEND(out, text, length);
}

static inline void jfr_put_string(struct byte_vec *out, const char *text)
{
	jfr_put_bytes(out, text, strlen(text));
}
