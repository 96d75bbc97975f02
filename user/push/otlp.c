// Pushes profiles over OTLP/HTTP, by the rules of its specification (release 1.11).
#include "format/otlp.h"

#include "base/gzip.h"
#include "base/protobuf.h"
#include "push/split.h"

#include <string.h>

// Pyroscope allows a series 30 labels, which include the sample's, the resource's and six of its
// own.
#define MAX_SAMPLE_LABELS 16

// ExportProfilesServiceResponse, and google.rpc.Status for a failure.
enum {
	RESPONSE_PARTIAL_SUCCESS = 1,
	PARTIAL_REJECTED = 1,
	PARTIAL_MESSAGE = 2,
	STATUS_MESSAGE = 2,
};

// The semantic conventions' names for `part_labels` below. A Collector's k8sattributes processor
// finds a pod by the resource's container.id or k8s.pod.uid.
static const char *const resource_keys[] = {
	"host.name",	"service.version",    "container.id",	   "k8s.pod.uid",
	"k8s.pod.name", "k8s.namespace.name", "k8s.container.name"};

static size_t encode_part(const struct part *part, struct byte_vec *body)
{
	struct property attributes[1 + ARRAY_SIZE(resource_keys)] = {
		{"service.name", part->service}};
	for (size_t i = 0; i < ARRAY_SIZE(resource_keys); i++)
		attributes[1 + i] = (struct property){resource_keys[i], part->values[i]};
	struct otlp_options options = {
		attributes, ARRAY_SIZE(attributes), {part->id[0], part->id[1]}};
	CLEANUP(vec_free) struct byte_vec message = {0};
	otlp_encode(part->profile, &options, &message);
	gzip_compress(message.items, message.count, body);
	return message.count;
}

static void encode(const struct window *window, UNUSED size_t count, struct bodies *out)
{
	static const struct split_rules rules = {{LABEL_HOST, LABEL_VERSION, LABEL_CONTAINER,
						  LABEL_POD, LABEL_POD_NAME, LABEL_NAMESPACE,
						  LABEL_CONTAINER_NAME},
						 MAX_SAMPLE_LABELS,
						 .encode = encode_part};
	split_window(window, &rules, out);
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
		struct error *err = quote(reply->status, message.delimited ? message.data : body);
		if (reply->status != 404)
			return err;
		return error_hint(
			err, "a Collector takes profiles only with "
			     "--feature-gates=service.profilesSupport and a `profiles` pipeline");
	}
	struct protobuf_field partial = find_field(body, RESPONSE_PARTIAL_SUCCESS);
	if (!partial.delimited || !find_field(partial.data, PARTIAL_REJECTED).number)
		return NULL;
	return error_wrap(quote(reply->status, find_field(partial.data, PARTIAL_MESSAGE).data),
			  "it rejected a profile");
}

static struct error *read_warning(const struct client_reply *reply)
{
	struct protobuf_field partial = find_field(
		reader_over(reply->body.items, reply->body.count), RESPONSE_PARTIAL_SUCCESS);
	struct protobuf_field message = find_field(partial.data, PARTIAL_MESSAGE);
	if (!partial.delimited || !message.delimited || !reader_left(&message.data))
		return NULL;
	return error_wrap(quote(reply->status, message.data), "it took a profile, with a warning");
}

// The specification retries only the first four statuses. A 404 ends when the Collector gets its
// feature gate. Pyroscope answers 500 to every failure, and uses these words for an outage behind
// its distributor.
static bool may_retry(const struct client_reply *reply)
{
	unsigned status = reply->status;
	return status == 429 || status == 502 || status == 503 || status == 504 || status == 404 ||
	       (status == 500 &&
		strstr((const char *)reply->body.items, "failed to make a GRPC request"));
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
	.read_warning = read_warning,
};
