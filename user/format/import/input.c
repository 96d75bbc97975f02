#include "format/import/input.h"

#include "base/alloc.h"
#include "base/gzip.h"
#include "base/unicode.h"
#include "base/units.h"
#include "base/vec.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
	STEP_SIZE = 128 * 1024
};

// One step of decoding: the source, gzip, UTF-16 or zlib. Each layer reads from the layer before
// it.
struct layer {
	// Writes up to STEP_SIZE bytes and returns their number, which is 0 at the end.
	size_t (*pull)(struct input *input, struct layer *layer, char *out);
	VEC(char) buffer;
	size_t start; // of what is not consumed yet
	uint64_t pulled;
	bool ended;
	z_stream stream; // of a layer that unpacks
	bool is_gzip;
};

struct input {
	struct layer layers[4];
	struct layer *top;
	int fd;
	struct span memory;
	enum unicode_encoding utf16;
	uint64_t max_size, line_number;
	bool line_was_open, allows_any_ratio;
	struct error *err;
	char *damage;
	struct error *(*check)(void *context);
	void *check_context;
};

static struct span buffered(const struct layer *layer)
{
	return (struct span){layer->buffer.items ? layer->buffer.items + layer->start : "",
			     layer->buffer.count - layer->start};
}

static uint64_t consumed(const struct layer *layer)
{
	return layer->pulled - buffered(layer).length;
}

static void fail(struct input *input, struct error *err)
{
	if (input->err)
		error_destroy(err);
	else
		input->err = err;
}

// Returns all buffered data, which is at least `size` bytes unless the layer has ended.
static struct span fill(struct input *input, struct layer *layer, size_t size)
{
	while (buffered(layer).length < size && !layer->ended) {
		if (layer->start) {
			struct span kept = buffered(layer);
			memmove(layer->buffer.items, kept.at, kept.length);
			layer->buffer.count = kept.length;
			layer->start = 0;
		}
		VEC_RESERVE(&layer->buffer, STEP_SIZE);
		size_t got = layer->pull(input, layer, layer->buffer.items + layer->buffer.count);
		layer->buffer.count += got;
		layer->pulled += got;
		if (layer->pulled > input->max_size)
			fail(input, error_errno(EFBIG, "it holds more than %s",
						size_format(input->max_size).text));
		struct error *err = input->check ? input->check(input->check_context) : NULL;
		if (err)
			fail(input, err);
		layer->ended |= !got || input->err;
	}
	return buffered(layer);
}

static size_t pull_fd(struct input *input, UNUSED struct layer *layer, char *out)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, out, STEP_SIZE));
	if (got < 0)
		fail(input, error_create("%s", strerror(errno)));
	return MAX(got, 0);
}

static size_t pull_memory(struct input *input, struct layer *layer, char *out)
{
	size_t size = MIN(input->memory.length - layer->pulled, STEP_SIZE);
	if (size)
		memcpy(out, input->memory.at + layer->pulled, size);
	return size;
}

static size_t pull_unpacked(struct input *input, struct layer *layer, char *out)
{
	struct layer *below = layer - 1;
	z_stream *stream = &layer->stream;
	stream->next_out = (uint8_t *)out;
	stream->avail_out = STEP_SIZE;
	while (stream->avail_out == STEP_SIZE && !layer->ended) {
		struct span packed = fill(input, below, 1);
		stream->next_in = (const uint8_t *)packed.at;
		stream->avail_in = packed.length;
		int status = inflate(stream, Z_NO_FLUSH);
		below->start += packed.length - stream->avail_in;
		if (status == Z_STREAM_END) {
			// Like gzip, go on into another member and ignore padding.
			packed = fill(input, below, 2);
			layer->ended = !layer->is_gzip || !gzip_has_magic(packed.at, packed.length);
			if (!layer->is_gzip && packed.length && !input->damage)
				input->damage =
					xasprintf("other data follows its end at byte %" PRIu64,
						  consumed(below));
			inflateReset(stream);
		} else if (status != Z_OK) {
			input->damage = input->damage
						?: xasprintf("the %s data is %s at byte %" PRIu64,
							     layer->is_gzip ? "gzip" : "compressed",
							     packed.length ? "damaged" : "cut off",
							     consumed(below));
			layer->ended = true;
		}
	}
	if (!input->allows_any_ratio && layer->pulled > INPUT_FREE_UNPACKED_SIZE &&
	    layer->pulled / INPUT_MAX_UNPACK_RATIO > consumed(below))
		fail(input, error_hint(error_errno(EFBIG, "it unpacks to over %d times its size",
						   INPUT_MAX_UNPACK_RATIO),
				       "if you trust the file, pipe it in through zcat"));
	return STEP_SIZE - stream->avail_out;
}

static size_t pull_utf16(struct input *input, struct layer *layer, char *out)
{
	struct layer *below = layer - 1;
	struct span data = fill(input, below, 4); // enough for a surrogate pair
	struct reader text = reader_over(data.at, data.length);
	// The second half of a pair may not have arrived yet.
	size_t needed = below->ended ? 2 : 4, size = 0;
	while (reader_left(&text) >= needed && size + UNICODE_MAX_UTF8_SIZE <= STEP_SIZE)
		size += unicode_put(unicode_read(&text, input->utf16), out + size);
	below->start += reader_offset(&text);
	return size;
}

static void add_unpacker(struct input *input, bool is_gzip)
{
	*++input->top = (struct layer){pull_unpacked, .is_gzip = is_gzip};
	if (inflateInit2(&input->top->stream, is_gzip ? GZIP_WINDOW_BITS : MAX_WBITS) != Z_OK)
		abort(); // out of memory
}

void input_start_zlib(struct input *input)
{
	add_unpacker(input, false);
}

static struct input *add_decoders(struct input *input)
{
	input->top = input->layers;
	struct span head = input_peek(input, 2);
	if (gzip_has_magic(head.at, head.length)) {
		add_unpacker(input, true);
		head = input_peek(input, 2);
	}
	if (span_starts_with(head, "\xff\xfe") || span_starts_with(head, "\xfe\xff")) {
		input->utf16 = head.at[0] == '\xff' ? UNICODE_UTF16_LE : UNICODE_UTF16_BE;
		input_skip(input, 2);
		(++input->top)->pull = pull_utf16;
	}
	return input;
}

struct input *input_create_from_fd(int fd, uint64_t max_size)
{
	struct input blank = {.layers = {{pull_fd}}, .fd = fd, .max_size = max_size};
	return add_decoders(xmemdup(&blank, sizeof(blank)));
}

struct input *input_create_from_memory(const void *data, size_t size, uint64_t max_size)
{
	struct input blank = {
		.layers = {{pull_memory}}, .memory = {data, size}, .max_size = max_size};
	return add_decoders(xmemdup(&blank, sizeof(blank)));
}

void input_destroy(struct input *input)
{
	if (!input)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(input->layers); i++) {
		VEC_FREE(&input->layers[i].buffer);
		inflateEnd(&input->layers[i].stream);
	}
	error_destroy(input->err);
	free(input->damage);
	free(input);
}

struct span input_peek(struct input *input, size_t size)
{
	struct span data = fill(input, input->top, size);
	data.length = input->err ? 0 : MIN(data.length, size);
	return data;
}

// Whether more than `size` bytes are left, as far as that is known without reading them.
static bool is_known_to_exceed(const struct input *input, uint64_t size)
{
	const struct layer *source = input->layers;
	if (input->top != source)
		return false;
	if (source->pull == pull_memory)
		return input->memory.length - consumed(source) > size;
	struct stat status;
	off_t position = lseek(input->fd, 0, SEEK_CUR);
	return position >= 0 && fstat(input->fd, &status) == 0 && status.st_size > position &&
	       status.st_size - position + buffered(source).length > size;
}

bool input_peek_rest(struct input *input, size_t max_size, struct span *ret)
{
	if (is_known_to_exceed(input, max_size))
		return false;
	*ret = input_peek(input, max_size + 1);
	return ret->length <= max_size;
}

void input_set_check(struct input *input, struct error *(*check)(void *context), void *context)
{
	input->check = check;
	input->check_context = context;
}

void input_allow_any_ratio(struct input *input)
{
	input->allows_any_ratio = true;
}

uint64_t input_source_size(const struct input *input)
{
	return input->layers[0].pulled;
}

void input_skip(struct input *input, size_t size)
{
	input->top->start += size;
}

// The next line with its newline, if it has one.
static struct span find_line(struct input *input)
{
	struct span data = buffered(input->top);
	for (size_t searched = 0;;) {
		const char *newline = memchr(data.at + searched, '\n', data.length - searched);
		if (newline)
			return span_between(data.at, newline + 1);
		if (input->top->ended || data.length > INPUT_MAX_LINE_SIZE)
			return data;
		searched = data.length;
		data = fill(input, input->top, searched + 1);
	}
}

bool input_line(struct input *input, struct span *ret)
{
	struct span line = find_line(input);
	if (line.length > INPUT_MAX_LINE_SIZE)
		fail(input,
		     error_create("line %" PRIu64 " is longer than the limit of %s",
				  input->line_number + 1, size_format(INPUT_MAX_LINE_SIZE).text));
	if (!line.length || input->err)
		return false;
	input_skip(input, line.length);
	input->line_number++;
	input->line_was_open = !span_take_suffix(&line, "\n");
	// Any line can start with a byte-order mark, because files get concatenated.
	span_take_prefix(&line, "\xef\xbb\xbf");
	span_take_last_while(&line, char_is_blank);
	*ret = line;
	return true;
}

uint64_t input_offset(const struct input *input)
{
	return consumed(input->top);
}

uint64_t input_line_number(const struct input *input)
{
	return input->line_number;
}

bool input_line_was_open(const struct input *input)
{
	return input->line_was_open;
}

struct error *input_take_error(struct input *input)
{
	return TAKE(input->err);
}

const char *input_damage(const struct input *input)
{
	return input->damage;
}
