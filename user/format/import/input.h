// Gives a stream of bytes or lines from a descriptor or from memory. It undoes gzip and turns
// UTF-16 into UTF-8 on the way, and holds no more than its caller asks to see at once. The readers
// call it, on the thread that runs the import.
#pragma once

#include "base/error.h"
#include "format/import/span.h"

#define INPUT_MAX_LINE_SIZE (16 << 20)
// gzip data may unpack to this size without a check, and beyond that size only by this ratio. Real
// profiles stay far below the ratio, and decompression bombs are far above it.
#define INPUT_FREE_UNPACKED_SIZE (256 << 20)
#define INPUT_MAX_UNPACK_RATIO 400

struct input;

// The descriptor and the memory are borrowed. More than `max_size` bytes, packed or unpacked,
// is a failure (EFBIG).
struct input *input_create_from_fd(int fd, uint64_t max_size);
struct input *input_create_from_memory(const void *data, size_t size, uint64_t max_size);
void input_destroy(struct input *input);
DEFINE_CLEANUP(input_destroy, struct input *)

// Returns the next `size` bytes, or fewer at the end, without consuming them. This function and
// input_line invalidate the spans that earlier calls returned.
struct span input_peek(struct input *input, size_t size);
// Does the same for all that is left. Returns false if that is more than `max_size`. For a plain
// file, it finds that out without reading.
bool input_peek_rest(struct input *input, size_t max_size, struct span *ret);
// Consumes bytes that input_peek has shown.
void input_skip(struct input *input, size_t size);
// Gives the next line, without a byte-order mark, a line ending or trailing blanks. Returns false
// at the end.
bool input_line(struct input *input, struct span *ret);

// Unpacks what is left, which is a zlib stream. Offsets then count from its start. Call it once.
void input_start_zlib(struct input *input);

// Has `check` called whenever more of the input was read, which is every 128 KiB at least. Its
// error becomes the input's failure.
void input_set_check(struct input *input, struct error *(*check)(void *context), void *context);
// Lifts INPUT_MAX_UNPACK_RATIO, for a reader that skips most of its input without keeping it.
void input_allow_any_ratio(struct input *input);

// How many bytes were read from the descriptor or the memory, before any decoding.
uint64_t input_source_size(const struct input *input);
// These return how many bytes and how many lines were consumed.
uint64_t input_offset(const struct input *input);
uint64_t input_line_number(const struct input *input);
// Whether the last line given had no newline.
bool input_line_was_open(const struct input *input);

// Returns the input's failure, or NULL. Until this is called, a failure looks like the end of the
// input.
MUST_CHECK struct error *input_take_error(struct input *input);
// Says why the data ended early, as in "the gzip data is cut off at byte 512", or returns NULL.
const char *input_damage(const struct input *input);
