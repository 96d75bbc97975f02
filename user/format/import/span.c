#include "format/import/span.h"

#include <stdlib.h>

static bool is_word_char(char c)
{
	return !char_is_blank(c);
}

struct span span_take_word(struct span *span)
{
	span_take_while(span, char_is_blank);
	return span_take_while(span, is_word_char);
}

bool span_to_number(struct span span, unsigned base, uint64_t *ret)
{
	uint64_t value = 0;
	for (size_t i = 0; i < span.length; i++) {
		char c = span.at[i];
		unsigned digit = char_is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10;
		if (!char_is_hex(c) || digit >= base ||
		    __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*ret = value;
	return span.length;
}

bool span_to_count(struct span span, long double *ret)
{
	uint64_t whole;
	if (span_to_number(span, 10, &whole)) {
		*ret = whole;
		return true;
	}
	char text[64] = "", *end;
	if (!span.length || span.length >= sizeof(text))
		return false;
	memcpy(text, span.at, span.length);
	if (*text == '-' || strspn(text, "0123456789.eE+-") != span.length)
		return false;
	*ret = strtold(text, &end);
	return !*end && *ret <= (long double)UINT64_MAX;
}
