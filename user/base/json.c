#include "base/json.h"

#include "base/alloc.h"
#include "base/escape.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_U64_DIGITS 20

struct json_object *json_add(struct json_object *parent, const char *key, struct json_object *value)
{
	// Like base/alloc.h, this ends the process when memory runs out.
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		abort();
	return value;
}

struct json_object *json_add_object(struct json_object *parent, const char *key)
{
	return json_add(parent, key, json_object_new_object());
}

struct json_object *json_add_array(struct json_object *parent, const char *key)
{
	return json_add(parent, key, json_object_new_array());
}

void json_add_string(struct json_object *parent, const char *key, const char *text)
{
	json_add(parent, key, text ? json_object_new_string(text) : NULL);
}

void json_add_bool(struct json_object *parent, const char *key, bool value)
{
	json_add(parent, key, json_object_new_boolean(value));
}

void json_add_u64(struct json_object *parent, const char *key, uint64_t value)
{
	json_add(parent, key, json_object_new_uint64(value));
}

struct json_object *json_new_double(const char *format, double value)
{
	CLEANUP(free) char *text = xasprintf(format, value);
	return isfinite(value) ? json_object_new_double_s(value, text) : NULL;
}

void json_add_double(struct json_object *parent, const char *key, const char *format, double value)
{
	json_add(parent, key, json_new_double(format, value));
}

void json_add_u64_array(struct json_object *parent, const char *key, const uint64_t *values,
			size_t count)
{
	char *text = xreallocarray(NULL, count + 1, MAX_U64_DIGITS + 1);
	char *end = stpcpy(text, "[");
	for (size_t i = 0; i < count; i++)
		end += sprintf(end, i ? ",%" PRIu64 : "%" PRIu64, values[i]);
	end = stpcpy(end, "]");
	json_object_set_serializer(json_add(parent, key, json_object_new_array_ext(1)),
				   json_object_userdata_to_json_string,
				   xreallocarray(text, end - text + 1, 1),
				   json_object_free_userdata);
}

// Writes the character at `text`, which is inside a string, and returns its length.
static size_t write_character(FILE *out, const char *text, size_t size)
{
	size_t length = *text == '\\' ? 2 : utf8_char_length(text, size);
	uint8_t first = text[0], last = text[length ? length - 1 : 0];
	bool is_markup = first == '<' || first == '>' || first == '&';
	if (!length)
		fputs(UTF8_REPLACEMENT, out);
	else if (is_markup || first == 0x7f || (first == 0xc2 && last < 0xa0))
		fprintf(out, "\\u%04x", last);
	else
		for (size_t i = 0; i < length; i++)
			putc_unlocked(text[i], out);
	return length ?: 1;
}

void json_write(FILE *out, struct json_object *value, enum json_style style)
{
	size_t size;
	const char *text =
		json_object_to_json_string_length(value, JSON_C_TO_STRING_NOSLASHESCAPE, &size);
	if (!text)
		abort();
	bool in_string = false;
	for (const char *end = text + size; text < end;) {
		in_string ^= *text == '"';
		if (in_string) {
			text += write_character(out, text, end - text);
			continue;
		}
		putc_unlocked(*text, out);
		if (style == JSON_LINE && (*text == ':' || *text == ','))
			putc_unlocked(' ', out);
		text++;
	}
	if (style == JSON_LINE)
		fputc('\n', out);
}

void json_writer_clear(struct json_writer *writer)
{
	json_object_put(TAKE(writer->string));
}

static void write_string(struct json_writer *writer, const char *text)
{
	if (!writer->string)
		writer->string = json_object_new_string("");
	// Older versions of json-c leak the buffer of a string that is set to "".
	if (!*text)
		fputs("\"\"", writer->out);
	else if (json_object_set_string(writer->string, text))
		json_write(writer->out, writer->string, JSON_COMPACT);
	else
		abort();
}

static void start_value(struct json_writer *writer, const char *key)
{
	if (writer->follows_value)
		putc_unlocked(',', writer->out);
	if (writer->breaks_line)
		putc_unlocked('\n', writer->out);
	writer->follows_value = true;
	writer->breaks_line = false;
	if (key) {
		write_string(writer, key);
		putc_unlocked(':', writer->out);
	}
}

static void write_bracket(struct json_writer *writer, char bracket, bool closes)
{
	putc_unlocked(bracket, writer->out);
	writer->follows_value = closes;
}

void json_begin_object(struct json_writer *writer, const char *key)
{
	start_value(writer, key);
	write_bracket(writer, '{', false);
}

void json_end_object(struct json_writer *writer)
{
	write_bracket(writer, '}', true);
}

void json_begin_array(struct json_writer *writer, const char *key)
{
	start_value(writer, key);
	write_bracket(writer, '[', false);
}

void json_end_array(struct json_writer *writer)
{
	write_bracket(writer, ']', true);
}

void json_put(struct json_writer *writer, const char *key, struct json_object *value)
{
	start_value(writer, key);
	json_write(writer->out, value, JSON_COMPACT);
	json_object_put(value);
}

void json_put_string(struct json_writer *writer, const char *key, const char *text)
{
	start_value(writer, key);
	write_string(writer, text);
}

void json_put_u64(struct json_writer *writer, const char *key, uint64_t value)
{
	start_value(writer, key);
	// Large documents are mostly numbers, and fprintf takes several times as long.
	char digits[MAX_U64_DIGITS];
	size_t count = 0;
	do
		digits[count++] = (char)('0' + value % 10);
	while (value /= 10);
	while (count)
		putc_unlocked(digits[--count], writer->out);
}

void json_break_line(struct json_writer *writer)
{
	writer->breaks_line = true;
}
