#include "base/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

size_t utf8_char_length(const char *text, size_t size)
{
	const uint8_t *bytes = (const uint8_t *)text;
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return 0;
	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	if (length > size)
		return 0;
	uint32_t code = bytes[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	// U+FFFE and U+FFFF are valid UTF-8, but one of them makes an XML file unreadable.
	bool noncharacter = code == 0xfffe || code == 0xffff;
	return overlong || surrogate || noncharacter || code > 0x10ffff ? 0 : length;
}

// Passes ASCII and the C1 controls to `put`, and copies the rest.
static void escape(FILE *out, const char *text, void (*put)(FILE *, uint8_t))
{
	for (const char *end = text + strlen(text); text < end;) {
		size_t length = utf8_char_length(text, end - text);
		if (length == 0)
			fputs(UTF8_REPLACEMENT, out);
		else if (length == 1)
			put(out, text[0]);
		else if ((uint8_t)text[0] == 0xc2 && (uint8_t)text[1] < 0xa0)
			put(out, text[1]);
		else
			fwrite(text, 1, length, out);
		text += length ? length : 1;
	}
}

static bool is_control(uint8_t c)
{
	return c < 0x20 || c >= 0x7f;
}

static void put_terminal(FILE *out, uint8_t c)
{
	putc_unlocked(is_control(c) ? '?' : c, out);
}

static void put_xml(FILE *out, uint8_t c)
{
	if (c == '<')
		fputs("&lt;", out);
	else if (c == '>')
		fputs("&gt;", out);
	else if (c == '&' || c == '"' || c == '\'')
		fprintf(out, "&#%d;", c);
	else
		put_terminal(out, c);
}

void escape_terminal(FILE *out, const char *text)
{
	escape(out, text, put_terminal);
}

void escape_xml(FILE *out, const char *text)
{
	escape(out, text, put_xml);
}
