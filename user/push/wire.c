#include "push/wire.h"

#include "base/gzip.h"
#include "base/protobuf.h"
#include "format/import.h"
#include "format/pprof.h"
#include "profile/model/copy.h"
#include "profile/model/level_mean.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

#include <errno.h>
#include <inttypes.h>

enum {
	BODY_VERSION = 1,
	BODY_WINDOW = 2
};

enum {
	WINDOW_ORIGIN = 1,
	WINDOW_SEQUENCE = 2,
	WINDOW_PROFILE = 3
};

// A server of version 1 would add levels up over time.
static bool needs_version_2(const struct profile *window)
{
	return pprof_needs_version_2(window) || profile_has_levels(window);
}

void wire_encode(const struct window *windows, size_t count, struct byte_vec *out)
{
	CLEANUP(vec_free) struct byte_vec body = {0};
	bool is_new = false;
	for (size_t i = 0; i < count; i++)
		is_new |= needs_version_2(windows[i].profile);
	protobuf_number(&body, BODY_VERSION, is_new ? 2 : 1);
	for (size_t i = 0; i < count; i++) {
		size_t window = protobuf_begin(&body, BODY_WINDOW);
		protobuf_number(&body, WINDOW_ORIGIN, windows[i].id.origin);
		protobuf_number(&body, WINDOW_SEQUENCE, windows[i].id.sequence);
		size_t profile = protobuf_begin(&body, WINDOW_PROFILE);
		pprof_encode(windows[i].profile, &body);
		protobuf_end(&body, profile);
		protobuf_end(&body, window);
	}
	gzip_compress(body.items, body.count, out);
}

struct profile *wire_reduce(const struct profile *window)
{
	if (!needs_version_2(window))
		return NULL;
	struct profile *reduced = profile_create(RESOLUTION_NONE);
	profile_merge_header(reduced, window);
	reduced->events.count = 0;
	VEC_FOREACH(event, &window->events)
		if (!event_is_level(event))
			profile_add_event(reduced, event);
	profile_drop_loss(reduced, LOSS_REQUESTS);
	profile_drop_loss(reduced, LOSS_PAUSES);
	CLEANUP(copier_clear) struct copier copier = {.to = reduced, .from = window};
	VEC_FOREACH(source, &window->samples) {
		struct sample sample = *source;
		sample.context = 0;
		if (!event_is_level(&window->events.items[sample.event]))
			copier_sample(&copier, &sample);
	}
	if (window->requests.count)
		profile_warn(reduced,
			     "some windows lack their requests, because the server that took "
			     "them was too old to keep requests");
	return reduced;
}

static struct error *decode_window(struct reader message, uint64_t max_memory,
				   struct window *window)
{
	struct reader pprof = reader_over(NULL, 0);
	PROTOBUF_FOREACH(field, &message) {
		if (field.id == WINDOW_ORIGIN)
			window->id.origin = field.number;
		else if (field.id == WINDOW_SEQUENCE)
			window->id.sequence = field.number;
		else if (field.id == WINDOW_PROFILE)
			pprof = field.data;
	}
	if (message.failed)
		return error_create("a window is malformed");
	if (!window->id.origin || !window->id.sequence || window->id.sequence > INT64_MAX)
		return error_create("a window has no valid id");
	size_t size = reader_left(&pprof);
	struct error *err = pprof_decode_within(pprof.at, size, size, max_memory, window->profile);
	if (!err && !window->profile->start_ns)
		return error_create("a window has no time");
	return err;
}

static struct error *check_version(struct reader body)
{
	uint64_t numbers[BODY_VERSION + 1] = {0};
	if (!protobuf_read_numbers(body, numbers, ARRAY_SIZE(numbers)) || !numbers[BODY_VERSION])
		return error_create("it is not Smolder's message");
	if (numbers[BODY_VERSION] <= WIRE_VERSION)
		return NULL;
	struct error *err =
		error_create("it has version %" PRIu64 ", and this server reads up to %d",
			     numbers[BODY_VERSION], WIRE_VERSION);
	err->errnum = EPROTONOSUPPORT;
	return error_hint(err, "upgrade the servers before the agents");
}

static struct error *decode_body(struct reader body, uint64_t memory_left,
				 struct window_vec *windows)
{
	PROTOBUF_FOREACH(field, &body) {
		if (field.id != BODY_WINDOW)
			continue;
		if (windows->count == WIRE_MAX_WINDOWS)
			return error_errno(EFBIG, "it holds more than %d windows",
					   WIRE_MAX_WINDOWS);
		VEC_PUSH(windows, {.profile = profile_create(RESOLUTION_NONE)});
		struct window *window = &windows->items[windows->count - 1];
		struct error *err = decode_window(field.data, memory_left, window);
		if (err)
			return err;
		memory_left -= MIN(profile_memory(window->profile), memory_left);
	}
	return NULL;
}

struct error *wire_decode(const void *body, size_t size, struct window_vec *windows)
{
	CLEANUP(vec_free) struct byte_vec plain = {0};
	struct error *err = gzip_decompress(body, size, WIRE_MAX_UNPACKED_BYTES, &plain);
	struct reader message = reader_over(plain.items, plain.count);
	uint64_t max_memory = MIN(import_memory_limit(size), WIRE_MAX_DECODED_BYTES);
	if (!err)
		err = check_version(message) ?: decode_body(message, max_memory, windows);
	if (!err)
		return NULL;
	err->usage = err->errnum != EFBIG && err->errnum != EPROTONOSUPPORT;
	return error_wrap(err, "cannot read the body");
}
