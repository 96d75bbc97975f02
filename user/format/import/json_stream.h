// Walks JSON from an input one value at a time, because json-c can only build a whole tree, and a
// dump of a million virtual threads would not fit in memory as one. json-c decodes the strings.
// The reader of JSON thread dumps calls it, on the thread that runs the import.
#pragma once

#include "format/import/input.h"

// Set `input` and zero the rest.
struct json_stream {
	struct input *input;
	// The input ended too early or is no JSON. It sticks, and ends every loop.
	bool failed;
	bool after_value; // a comma or a closing bracket must come next
	struct json_tokener *tokener;
	struct json_object *decoded;
};

void json_stream_clear(struct json_stream *stream);

// The first character of what comes next, or NUL at the end.
char json_stream_peek(struct json_stream *stream);
// Enters the next value if it starts with `bracket`, '{' or '['. Otherwise skips it and gives
// false.
bool json_stream_enter(struct json_stream *stream, char bracket);
// These two step to the next value in the object or array that was entered, which the caller must
// then consume. At its end they leave it and give false.
bool json_stream_next_member(struct json_stream *stream, struct span *ret_key);
bool json_stream_next_item(struct json_stream *stream);
// Consumes any value. Gives the text of a string, a number, true or false, and else nothing.
// Like a key, the text lasts only until the next call on the stream.
struct span json_stream_value(struct json_stream *stream);
