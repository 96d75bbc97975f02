// Pushes profiles to Grafana Pyroscope (2.2). A request holds one profile, because the series of a
// request succeed or fail one by one.
#include "base/alloc.h"
#include "base/gzip.h"
#include "base/protobuf.h"
#include "format/pprof.h"
#include "push/split.h"

#include <ctype.h>
#include <inttypes.h>

// A series may have 30 labels, of which Smolder adds four and the server two. The ids of a span do
// not count.
#define MAX_SAMPLE_LABELS 24

// push.v1.PushRequest
enum {
	REQUEST_SERIES = 1,
	SERIES_LABEL = 1,
	SERIES_SAMPLE = 2,
	LABEL_NAME = 1,
	LABEL_VALUE = 2,
	SAMPLE_PROFILE = 1,
	SAMPLE_ID = 2,
};

struct profile_type {
	const char *name;
	struct pprof_types types;
};

// Grafana picks units and panels by these names.
static const struct profile_type known_types[EVENT_ID_COUNT] = {
	[EVENT_CPU] = {"process_cpu",
		       {.weight = {"cpu", "nanoseconds"}, .period = {"cpu", "nanoseconds"}}},
	[EVENT_WALL] = {"wall",
			{.weight = {"wall", "nanoseconds"}, .period = {"cpu", "nanoseconds"}}},
	[EVENT_OFFCPU] = {"off_cpu", {.weight = {"off_cpu", "nanoseconds"}}},
	[EVENT_ALLOC] = {"memory",
			 {.weight = {"alloc_space", "bytes"}, .period = {"space", "bytes"}}},
	[EVENT_LOCK] = {"mutex",
			{.weight = {"delay", "nanoseconds"}, .period = {"contentions", "count"}}},
	[EVENT_RSS] = {"rss", {.weight = {"inuse_space", "bytes"}, .period = {"space", "bytes"}}},
	[EVENT_HEAP] = {"memory",
			{.weight = {"inuse_space", "bytes"}, .period = {"space", "bytes"}}},
	[EVENT_RETAINED] = {"retained",
			    {.weight = {"inuse_space", "bytes"}, .period = {"space", "bytes"}}},
};

static struct profile_type find_type(const struct event *event, const char *plain_name)
{
	const struct profile_type *known = &known_types[event_describe(event)->id];
	if (known->name)
		return *known;
	struct pprof_type type = {plain_name, pprof_unit_name(event->unit)};
	return (struct profile_type){plain_name, {.weight = type, .period = type}};
}

// Spells a name as Prometheus requires. Names that start with "__" are reserved for the server.
static char *plain_name(const char *text)
{
	char *name = xasprintf("%s%s", isalpha((unsigned char)*text) ? "" : "x", text);
	for (char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c))
			*c = '_';
	return name;
}

static void write_label(struct byte_vec *body, const char *name, const char *value)
{
	size_t label = protobuf_begin(body, SERIES_LABEL);
	protobuf_string(body, LABEL_NAME, name);
	protobuf_string(body, LABEL_VALUE, value);
	protobuf_end(body, label);
}

static void write_sample(struct byte_vec *body, const struct byte_vec *pprof, const uint64_t id[2])
{
	size_t sample = protobuf_begin(body, SERIES_SAMPLE);
	size_t profile = protobuf_begin(body, SAMPLE_PROFILE);
	gzip_compress(pprof->items, pprof->count, body);
	protobuf_end(body, profile);
	CLEANUP(free) char *hex = xasprintf("%016" PRIx64 "%016" PRIx64, id[0], id[1]);
	CLEANUP(free)
	char *uuid =
		xasprintf("%.8s-%.4s-4%.3s-8%.3s-%s", hex, hex + 8, hex + 13, hex + 17, hex + 20);
	protobuf_string(body, SAMPLE_ID, uuid);
	protobuf_end(body, sample);
}

static size_t encode_part(const struct part *part, struct byte_vec *body)
{
	const struct profile *profile = part->profile;
	CLEANUP(free) char *event_name = plain_name(profile->events.items->name);
	struct profile_type type = find_type(profile->events.items, event_name);
	CLEANUP(vec_free) struct byte_vec pprof = {0};
	pprof_encode_plain(profile, &type.types, &pprof);

	size_t series = protobuf_begin(body, REQUEST_SERIES);
	write_label(body, "__name__", type.name);
	// Without this, the older storage engine takes allocations for running totals, and
	// subtracts them.
	write_label(body, "__delta__", "false");
	write_label(body, "service_name", part->service);
	if (*part->values[0])
		write_label(body, LABEL_HOST, part->values[0]);
	write_sample(body, &pprof, part->id);
	protobuf_end(body, series);
	return pprof.count;
}

static void encode(const struct window *window, UNUSED size_t count, struct bodies *out)
{
	static const struct split_rules rules = {
		{LABEL_HOST}, MAX_SAMPLE_LABELS, plain_name, encode_part};
	split_window(window, &rules, out);
}

static struct error *check_reply(const struct client_reply *reply)
{
	return reply->status == 200 ? NULL : client_reply_error(reply);
}

static bool may_retry(const struct client_reply *reply)
{
	unsigned status = reply->status;
	return status == 408 || status == 429 || status >= 500;
}

const struct protocol pyroscope_protocol = {
	.scheme_prefix = "pyroscope+",
	.path = "/push.v1.PusherService/Push",
	.content_type = "application/proto",
	.header = "Connect-Protocol-Version: 1",
	.max_windows = 1,
	.encode = encode,
	.check_reply = check_reply,
	.may_retry = may_retry,
};
