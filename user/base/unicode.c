// iconv does not do this job: it has no modified UTF-8, and it loads UTF-16 from a shared library,
// which the static binary cannot count on.
#include "base/unicode.h"

#define REPLACEMENT 0xfffd
#define FIRST_SUPPLEMENTARY 0x10000
#define LAST_CHARACTER 0x10ffff

static bool is_high_surrogate(uint32_t code)
{
	return code >= 0xd800 && code < 0xdc00;
}

static bool is_low_surrogate(uint32_t code)
{
	return code >= 0xdc00 && code < 0xe000;
}

static uint32_t read_utf8_sequence(struct reader *text)
{
	static const uint32_t smallest[] = {0, 0x80, 0x800, FIRST_SUPPLEMENTARY};
	uint8_t lead = reader_u8(text);
	if (lead < 0x80)
		return lead;
	size_t more = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
	if (!more || lead >= 0xf8 || more > reader_left(text))
		return REPLACEMENT;
	uint32_t code = lead & 0x3f >> more;
	for (size_t i = 0; i < more; i++) {
		if (text->at[i] >> 6 != 2)
			return REPLACEMENT;
		code = code << 6 | (text->at[i] & 0x3f);
	}
	bool is_modified_nul = more == 1 && !code;
	if ((code < smallest[more] && !is_modified_nul) || code > LAST_CHARACTER)
		return REPLACEMENT;
	reader_bytes(text, more);
	return code;
}

// A character, or half of a surrogate pair.
static uint32_t read_unit(struct reader *text, enum unicode_encoding encoding)
{
	if (encoding == UNICODE_MODIFIED_UTF8)
		return read_utf8_sequence(text);
	if (encoding == UNICODE_LATIN1)
		return reader_u8(text);
	uint32_t unit = encoding == UNICODE_UTF16_LE ? reader_le(text, 2) : reader_be(text, 2);
	return text->failed ? REPLACEMENT : unit;
}

uint32_t unicode_read(struct reader *text, enum unicode_encoding encoding)
{
	uint32_t first = read_unit(text, encoding);
	if (!is_high_surrogate(first))
		return is_low_surrogate(first) ? REPLACEMENT : first;
	struct reader ahead = *text;
	uint32_t second = read_unit(&ahead, encoding);
	if (!is_low_surrogate(second))
		return REPLACEMENT;
	*text = ahead;
	return FIRST_SUPPLEMENTARY + ((first & 0x3ff) << 10 | (second & 0x3ff));
}

size_t unicode_put(uint32_t code, char to[UNICODE_MAX_UTF8_SIZE])
{
	static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
	size_t more = (code >= 0x80) + (code >= 0x800) + (code >= FIRST_SUPPLEMENTARY);
	for (size_t i = more; i; i--, code >>= 6)
		to[i] = (char)(0x80 | (code & 0x3f));
	to[0] = (char)(leads[more] | code);
	return more + 1;
}

char *unicode_decode(const void *text, size_t size, enum unicode_encoding encoding,
		     struct byte_vec *ret)
{
	struct reader reader = reader_over(text, size);
	// Nearly every name is ASCII throughout, and is copied in one piece.
	if (encoding == UNICODE_LATIN1 || encoding == UNICODE_MODIFIED_UTF8)
		while (reader.at < reader.end && *reader.at && *reader.at < 0x80)
			reader.at++;
	ret->count = 0;
	VEC_APPEND(ret, reader.start, reader_offset(&reader));
	while (reader_left(&reader)) {
		VEC_RESERVE(ret, UNICODE_MAX_UTF8_SIZE);
		ret->count += unicode_put(unicode_read(&reader, encoding) ?: REPLACEMENT,
					  (char *)ret->items + ret->count);
	}
	VEC_PUSH(ret, '\0');
	return (char *)ret->items;
}
