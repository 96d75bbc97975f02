#include "format/import/json_stream.h"

#include <json-c/json.h>

void json_stream_clear(struct json_stream *stream)
{
	if (stream->tokener)
		json_tokener_free(stream->tokener);
	json_object_put(stream->decoded);
}

static bool is_space(char c)
{
	return char_is_blank(c) || c == '\n';
}

char json_stream_peek(struct json_stream *stream)
{
	while (!stream->failed) {
		struct span data = input_peek(stream->input, 256);
		if (!data.length)
			break;
		input_skip(stream->input, span_take_while(&data, is_space).length);
		if (data.length)
			return *data.at;
	}
	return '\0';
}

static bool take(struct json_stream *stream, char wanted)
{
	bool found = json_stream_peek(stream) == wanted;
	input_skip(stream->input, found);
	return found;
}

// Returns the size of the string or literal at the start of the data, or 0 if its end is not in the
// data.
static size_t measure_scalar(struct span data)
{
	bool quoted = span_starts_with(data, "\"");
	for (size_t i = quoted; i < data.length; i++) {
		char c = data.at[i];
		if (quoted ? c == '"' : is_space(c) || strchr(",:[]{}\"", c))
			return i + quoted;
		i += quoted && c == '\\';
	}
	return 0;
}

// Consumes a string or a literal, and gives it as it is written.
static struct span take_scalar(struct json_stream *stream)
{
	for (size_t wanted = 256; !stream->failed; wanted *= 4) {
		struct span data = input_peek(stream->input, wanted);
		size_t size = measure_scalar(data);
		input_skip(stream->input, size);
		if (size)
			return (struct span){data.at, size};
		stream->failed = data.length < wanted || wanted >= INPUT_MAX_LINE_SIZE;
	}
	return span_of("");
}

static struct span decode_scalar(struct json_stream *stream, struct span text)
{
	if (!span_starts_with(text, "\""))
		return span_equals(text, "null") ? span_of("") : text;
	if (!memchr(text.at, '\\', text.length))
		return (struct span){text.at + 1, text.length - 2};
	if (!stream->tokener)
		stream->tokener = json_tokener_new();
	json_object_put(stream->decoded);
	stream->decoded = json_tokener_parse_ex(stream->tokener, text.at, (int)text.length);
	stream->failed |= !stream->decoded;
	return stream->failed ? span_of("")
			      : (struct span){json_object_get_string(stream->decoded),
					      json_object_get_string_len(stream->decoded)};
}

// Only the brackets and strings of what is skipped are checked.
static void skip_container(struct json_stream *stream)
{
	size_t depth = 0;
	do {
		char next = json_stream_peek(stream);
		if (next && strchr(",:[]{}", next))
			input_skip(stream->input, 1);
		else
			take_scalar(stream);
		depth += (next == '[' || next == '{') - (next == ']' || next == '}');
	} while (depth && !stream->failed);
}

struct span json_stream_value(struct json_stream *stream)
{
	// The colon after a key is left until now, because reading on would move the key.
	take(stream, ':');
	char first = json_stream_peek(stream);
	stream->after_value = true;
	if (first != '{' && first != '[')
		return decode_scalar(stream, take_scalar(stream));
	skip_container(stream);
	return span_of("");
}

bool json_stream_enter(struct json_stream *stream, char bracket)
{
	take(stream, ':');
	stream->after_value = false;
	if (take(stream, bracket))
		return true;
	json_stream_value(stream);
	return false;
}

static bool step(struct json_stream *stream, char closing)
{
	if (take(stream, closing)) {
		stream->after_value = true;
		return false;
	}
	stream->failed |= stream->after_value && !take(stream, ',');
	return !stream->failed;
}

bool json_stream_next_member(struct json_stream *stream, struct span *ret_key)
{
	if (!step(stream, '}'))
		return false;
	stream->failed |= json_stream_peek(stream) != '"';
	*ret_key = decode_scalar(stream, take_scalar(stream));
	return !stream->failed;
}

bool json_stream_next_item(struct json_stream *stream)
{
	return step(stream, ']');
}
