// Builds JSON documents with json-c, and writes them so that any name stays text. Formats, the API
// and the HTTP server call it, from any thread; one document belongs to one thread at a time.
#pragma once

#include "base/attributes.h"
#include "base/cleanup.h"

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

DEFINE_CLEANUP(json_object_put, struct json_object *)

// Adds `value` to an object under `key`, or with a NULL key to the end of an array. The parent
// takes the value, which is returned so that it can be filled. A NULL value is JSON's null.
struct json_object *json_add(struct json_object *parent, const char *key,
			     struct json_object *value);

struct json_object *json_add_object(struct json_object *parent, const char *key);
struct json_object *json_add_array(struct json_object *parent, const char *key);
// A NULL text is JSON's null.
void json_add_string(struct json_object *parent, const char *key, const char *text);
void json_add_bool(struct json_object *parent, const char *key, bool value);
void json_add_u64(struct json_object *parent, const char *key, uint64_t value);
// `format` is printf's for one double, such as "%.3f". What is not finite becomes null.
struct json_object *json_new_double(const char *format, double value);
void json_add_double(struct json_object *parent, const char *key, const char *format, double value);
// Adds an array that is kept as text, which saves an object for each number. The array can only be
// written, not read.
void json_add_u64_array(struct json_object *parent, const char *key, const uint64_t *values,
			size_t count);

enum json_style {
	JSON_COMPACT,
	JSON_LINE, // a space after each colon and comma, and a newline at the end
};

// The text is also safe inside a script element and CDATA, and on a terminal: '<', '>', '&' and
// control characters are escaped, and broken UTF-8 becomes U+FFFD.
void json_write(FILE *out, struct json_object *value, enum json_style style);

// Writes a document that is too large to build first, one value at a time, as safely as json_write.
// Set `out`, and leave the rest zero. Inside an object each value has a key, and elsewhere the key
// is NULL.
struct json_writer {
	FILE *out;
	bool follows_value, breaks_line;
	struct json_object *string; // reused for each string
};

void json_writer_clear(struct json_writer *writer);
#define cleanup_json_writer_clear json_writer_clear

void json_begin_object(struct json_writer *writer, const char *key);
void json_end_object(struct json_writer *writer);
void json_begin_array(struct json_writer *writer, const char *key);
void json_end_array(struct json_writer *writer);
// Takes ownership of the value.
void json_put(struct json_writer *writer, const char *key, struct json_object *value);
void json_put_string(struct json_writer *writer, const char *key, const char *text);
void json_put_u64(struct json_writer *writer, const char *key, uint64_t value);
// Starts the next value, or its key, on a new line.
void json_break_line(struct json_writer *writer);
