#include "base/escape.h"
#include "base/unicode.h"
#include "tests/support/check.h"

#include <iconv.h>

#define ROUNDS 2000
#define MAX_LENGTH 24

static void expect_decoded(const void *text, size_t size, enum unicode_encoding encoding,
			   const char *expected)
{
	CLEANUP(vec_free) struct byte_vec out = {0};
	cr_assert_str_eq(unicode_decode(text, size, encoding, &out), expected);
}

#define EXPECT_DECODED(text, encoding, expected) \
	expect_decoded(text, sizeof(text) - 1, encoding, expected)

// The C library's encoder is the reference. Returns the size of the result.
static size_t encode(const uint32_t *codes, size_t count, const char *encoding, void *to)
{
	iconv_t converter = iconv_open(encoding, "UTF-32LE");
	char *in = (char *)codes, *out = to;
	size_t left = 4 * count, room = 4 * count;
	cr_assert_eq(iconv(converter, &in, &left, &out, &room), 0);
	iconv_close(converter);
	return out - (char *)to;
}

// As DataOutput.writeUTF does.
static size_t encode_modified(const uint16_t *units, size_t count, uint8_t *to)
{
	uint8_t *at = to;
	for (const uint16_t *unit = units; unit < units + count; unit++) {
		if (*unit && *unit < 0x80) {
			*at++ = *unit;
			continue;
		}
		if (*unit >= 0x800)
			*at++ = 0xe0 | *unit >> 12;
		*at++ = (*unit >= 0x800 ? 0x80 : 0xc0) | (*unit >> 6 & 0x3f);
		*at++ = 0x80 | (*unit & 0x3f);
	}
	return at - to;
}

static uint32_t random_character(unsigned *seed)
{
	static const uint32_t limits[] = {2, 0x80, 0x800, 0x10000, 0x110000};
	uint32_t limit = limits[rand_r(seed) % ARRAY_SIZE(limits)];
	uint32_t code = rand_r(seed) % 8 ? rand_r(seed) % limit : limit - 1;
	return code >= 0xd800 && code < 0xe000 ? code + 0x800 : code;
}

Test(unicode, any_text_reads_the_same_in_each_encoding)
{
	unsigned seed = 1;
	for (int round = 0; round < ROUNDS; round++) {
		uint32_t codes[MAX_LENGTH], without_nul[MAX_LENGTH];
		size_t count = rand_r(&seed) % MAX_LENGTH;
		for (size_t i = 0; i < count; i++) {
			codes[i] = random_character(&seed);
			without_nul[i] = codes[i] ?: 0xfffd;
		}
		char expected[4 * MAX_LENGTH] = "";
		encode(without_nul, count, "UTF-8", expected);

		uint16_t units[2 * MAX_LENGTH];
		uint8_t bytes[6 * MAX_LENGTH];
		size_t size = encode(codes, count, "UTF-16LE", units);
		expect_decoded(units, size, UNICODE_UTF16_LE, expected);
		expect_decoded(bytes, encode_modified(units, size / 2, bytes),
			       UNICODE_MODIFIED_UTF8, expected);
		expect_decoded(bytes, encode(codes, count, "UTF-16BE", bytes), UNICODE_UTF16_BE,
			       expected);
		expect_decoded(bytes, encode(codes, count, "UTF-8", bytes), UNICODE_MODIFIED_UTF8,
			       expected);
	}
}

Test(unicode, any_bytes_give_valid_utf8_without_a_nul)
{
	static const uint8_t edges[] = {0, 0x80, 0xa0, 0xb0, 0xc0, 0xd8, 0xdc, 0xe0, 0xed, 0xf4};
	unsigned seed = 2;
	CLEANUP(vec_free) struct byte_vec out = {0};
	iconv_t validator = iconv_open("UTF-32LE", "UTF-8");
	for (int round = 0; round < 4 * ROUNDS; round++) {
		uint8_t bytes[MAX_LENGTH];
		size_t size = rand_r(&seed) % MAX_LENGTH;
		for (size_t i = 0; i < size; i++)
			bytes[i] = rand_r(&seed) % 4 ? edges[rand_r(&seed) % sizeof(edges)]
						     : rand_r(&seed);
		char *text = unicode_decode(bytes, size, round % 4, &out);
		char wide[4 * MAX_LENGTH], *to = wide;
		size_t left = strlen(text), room = sizeof(wide);
		cr_assert_eq(left + 1, out.count, "round %d", round);
		cr_assert_eq(iconv(validator, &text, &left, &to, &room), 0, "round %d", round);
	}
	iconv_close(validator);
}

Test(unicode, damage_costs_one_character)
{
	EXPECT_DECODED("\x3d\xd8x\0", UNICODE_UTF16_LE, UTF8_REPLACEMENT "x");
	EXPECT_DECODED("\x3d\xd8\x3d\xd8\x00\xde", UNICODE_UTF16_LE, UTF8_REPLACEMENT "\U0001f600");
	EXPECT_DECODED("x\0y", UNICODE_UTF16_LE, "x" UTF8_REPLACEMENT);
	EXPECT_DECODED("x\xed\xa0\xbdy", UNICODE_MODIFIED_UTF8, "x" UTF8_REPLACEMENT "y");
	EXPECT_DECODED("x\xe2y", UNICODE_MODIFIED_UTF8, "x" UTF8_REPLACEMENT "y");
	EXPECT_DECODED("caf\xe9\0!", UNICODE_LATIN1, "caf\u00e9" UTF8_REPLACEMENT "!");
}
