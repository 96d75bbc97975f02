// Defines the constants of the JFR file format, version 2, and how it encodes numbers and strings.
// The JFR reader and writer both use it, on any thread.
#pragma once

#include "base/reader.h"
#include "base/vec.h"

#define JFR_MAGIC "FLR" // and its NUL
#define JFR_MAJOR_VERSION 2
#define JFR_HEADER_SIZE 68
// async-profiler gives native code this descriptor, because the JDK insists on one.
#define JFR_NO_DESCRIPTOR "()L;"
// The JDK writes this value for a time that does not apply.
#define JFR_NO_VALUE ((uint64_t)INT64_MIN)

// Smolder's own jdk.ActiveSetting records: the version of what it adds (docs/formats.md), and the
// event that the wall-clock samples stand for.
#define JFR_VERSION_SETTING "smolder"
#define JFR_ADDITIONS_VERSION 2
#define JFR_WALL_EVENT_SETTING "wallEvent"
// See format/jfr/whole_profile.h.
#define JFR_WHOLE_PROFILE_TYPE "smolder.Profile"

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

// Reads a number. The encoding is LEB128, except that a ninth byte is always the last, and all of
// its eight bits count.
static inline uint64_t jfr_number_bytewise(struct reader *reader)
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

// Returns the next eight bytes. `*ret_ends` gets the top bit of each byte that ends a number, or 0
// if fewer than eight bytes are left.
static inline uint64_t jfr_peek_word(const struct reader *reader, uint64_t *ret_ends)
{
	uint64_t word = UINT64_MAX;
	if (reader_left(reader) >= sizeof(word))
		memcpy(&word, reader->at, sizeof(word));
	*ret_ends = ~word & 0x8080808080808080;
	return word;
}

// Reads a number as jfr_number_bytewise does, but without a branch on its length, which the
// processor cannot predict.
__attribute__((always_inline)) static inline uint64_t jfr_number(struct reader *reader)
{
	uint64_t ends, word = jfr_peek_word(reader, &ends);
	if (!ends)
		return jfr_number_bytewise(reader);
	reader->at += __builtin_ctzll(ends) / 8 + 1;
	word &= ends ^ (ends - 1);
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

// Counts the ends of numbers a word at a time. No word's place depends on the word before it, so
// the processor works on several at once.
static inline void jfr_skip_numbers(struct reader *reader, uint64_t count)
{
	const uint64_t ones = 0x0101010101010101;
	struct reader local = *reader;
	unsigned open = 0; // how many bytes before `local.at` belong to a number that has not ended
	while (count && !local.failed) {
		uint64_t ends;
		jfr_peek_word(&local, &ends);
		// This is a number of nine bytes, or one of the last before the end of the data.
		if (!ends || open + __builtin_ctzll(ends) / 8 >= 8) {
			local.at -= open;
			open = 0;
			jfr_number_bytewise(&local);
			count--;
			continue;
		}
		// Each byte of `sums` holds how many numbers end in it or before it.
		uint64_t sums = (ends >> 7) * ones, found = sums >> 56;
		if (found >= count) {
			local.at +=
				__builtin_ctzll((sums + (0x80 - count) * ones) & ones << 7) / 8 + 1;
			break;
		}
		local.at += 8;
		open = __builtin_clzll(ends) / 8;
		count -= found;
	}
	*reader = local;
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
	if (*text)
		jfr_put_bytes(out, text, strlen(text));
	else
		jfr_put_number(out, JFR_STRING_EMPTY);
}
