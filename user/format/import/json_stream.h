// Walks JSON from an input one value at a time, because json-c can only build a whole tree, and a
// dump of a million virtual threads would not fit in memory as one. json-c decodes the strings.
// The reader of JSON thread dumps calls it, on the thread that runs the import.
#pragma once

#include "format/import/input.h"

// Set `input` and zero the rest.
struct json_stream {
	struct input *input;
	// The input ended too early or is not JSON. The flag stays set, and ends every loop.
	bool failed;
	bool after_value; // a comma or a closing bracket must come next
	struct json_tokener *tokener;
	struct json_object *decoded;
};

void json_stream_clear(struct json_stream *stream);

// Returns the first character of what comes next, or NUL at the end.
char json_stream_peek(struct json_stream *stream);
// Enters the next value if it starts with `bracket`, '{' or '['. Otherwise skips it and gives
// false.
bool json_stream_enter(struct json_stream *stream, char bracket);
// These two step to the next value in the object or array that was entered, and the caller must
// then consume that value. After the last value they leave the object or array, and return false.
bool json_stream_next_member(struct json_stream *stream, struct span *ret_key);
bool json_stream_next_item(struct json_stream *stream);
// Consumes any value. Returns the text of a string, a number, true or false, and an empty span for
// other values. The text, like a key, is valid only until the next call on the stream.
struct span json_stream_value(struct json_stream *stream);
