// Pushing profiles over OTLP/HTTP, by the rules of its specification (release 1.11).
#include "format/otlp.h"

#include "base/gzip.h"
#include "base/protobuf.h"
#include "push/split.h"

// The specification allows 64 MiB. These are Pyroscope's limits, which speaks OTLP too.
enum {
	MAX_SAMPLES = 16000,
	MAX_BODY_BYTES = 3 << 19
};

// ExportProfilesServiceResponse, and google.rpc.Status for a failure.
enum {
	RESPONSE_PARTIAL_SUCCESS = 1,
	PARTIAL_REJECTED = 1,
	PARTIAL_MESSAGE = 2,
	STATUS_MESSAGE = 2,
};

static size_t encode_part(const struct part *part, struct byte_vec *body)
{
	struct property attributes[] = {{"service.name", part->service}, {"host.name", part->host}};
	struct otlp_options options = {
		attributes, ARRAY_SIZE(attributes), {part->id[0], part->id[1]}};
	CLEANUP(vec_free) struct byte_vec message = {0};
	otlp_encode(part->profile, &options, &message);
	gzip_compress(message.items, message.count, body);
	return message.count;
}

static void encode(const struct window *window, UNUSED size_t count, struct bodies *out)
{
	split_window(window, &(struct split_rules){MAX_SAMPLES, MAX_BODY_BYTES, encode_part}, out);
}

// Zero if the message lacks the field or is malformed.
static struct protobuf_field find_field(struct reader message, uint32_t id)
{
	struct protobuf_field found = {0};
	PROTOBUF_FOREACH(field, &message)
		if (field.id == id)
			found = field;
	return message.failed ? (struct protobuf_field){0} : found;
}

static struct error *quote(unsigned status, struct reader text)
{
	return client_reply_error(
		&(struct client_reply){status, {(uint8_t *)text.at, reader_left(&text)}});
}

static struct error *check_reply(const struct client_reply *reply)
{
	struct reader body = reader_over(reply->body.items, reply->body.count);
	if (reply->status / 100 != 2) {
		struct protobuf_field message = find_field(body, STATUS_MESSAGE);
		return quote(reply->status, message.delimited ? message.data : body);
	}
	struct protobuf_field partial = find_field(body, RESPONSE_PARTIAL_SUCCESS);
	if (!partial.delimited || !find_field(partial.data, PARTIAL_REJECTED).number)
		return NULL;
	return error_wrap(quote(reply->status, find_field(partial.data, PARTIAL_MESSAGE).data),
			  "it rejected a profile");
}

static bool may_retry(unsigned status)
{
	return status == 429 || status == 502 || status == 503 || status == 504;
}

const struct protocol otlp_protocol = {
	.scheme_prefix = "otlp+",
	.path = "/v1development/profiles",
	.content_type = "application/x-protobuf",
	.header = "Content-Encoding: gzip",
	.max_windows = 1,
	.encode = encode,
	.check_reply = check_reply,
	.may_retry = may_retry,
};
