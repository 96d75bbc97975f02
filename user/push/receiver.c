#include "push/receiver.h"

#include "base/alloc.h"
#include "base/text.h"
#include "http/backoff.h"
#include "push/protocol.h"

#include <errno.h>

#define REQUEST_TIMEOUT_NS (60 * NS_PER_S)
// After this long, a receiver that was too old is offered whole windows again.
#define REDUCED_FOR_NS (60 * NS_PER_S)
#define MAX_REPLY_BYTES (4 << 20)

static const struct protocol *const protocols[] = {
	&smolder_protocol,
	&pyroscope_protocol,
	&otlp_protocol,
};

struct receiver {
	const struct protocol *protocol;
	struct client *client;
	char *name, *path;
	uint64_t reduced_until_ns; // monotonic
	uint64_t reduced_windows;
};

static const struct protocol *find_protocol(const char *scheme)
{
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		if (!text_starts_with(scheme, protocols[i]->scheme_prefix))
			continue;
		const char *rest = scheme + strlen(protocols[i]->scheme_prefix);
		if (text_equals(rest, "http") || text_equals(rest, "https"))
			return protocols[i];
	}
	return NULL;
}

struct error *receiver_create(const struct push_target *target, struct receiver **ret)
{
	CLEANUP(url_clear) struct url url = {0};
	struct error *err = url_parse(target->url, &url);
	if (err)
		return error_wrap(err, "--push");
	const struct protocol *protocol = find_protocol(url.scheme);
	if (!protocol)
		return error_hint(error_usage("cannot push to a %s:// URL", url.scheme),
				  "use http:// for `smolder serve`, pyroscope+http:// or "
				  "otlp+http://, or one of them with https");
	CLEANUP(receiver_destroy) struct receiver *receiver = xcalloc(1, sizeof(*receiver));
	receiver->protocol = protocol;
	receiver->name = url_format(&url);
	receiver->path = xasprintf("%s%s", url.path,
				   text_ends_with(url.path, protocol->path) ? "" : protocol->path);
	err = client_create(&url, &target->credentials, &receiver->client);
	if (!err)
		*ret = TAKE(receiver);
	return err;
}

void receiver_destroy(struct receiver *receiver)
{
	if (!receiver)
		return;
	client_destroy(receiver->client);
	free(receiver->name);
	free(receiver->path);
	free(receiver);
}

const char *receiver_name(const struct receiver *receiver)
{
	return receiver->name;
}

size_t receiver_max_windows(const struct receiver *receiver)
{
	return receiver->protocol->max_windows;
}

uint64_t receiver_reduced_windows(const struct receiver *receiver)
{
	return receiver->reduced_windows;
}

struct error *receiver_explain_reduction(const struct receiver *receiver)
{
	return error_hint(error_create("%s is an older Smolder, so it gets every sample but no "
				       "requests, trace ids, percentiles, pauses or memory",
				       receiver->name),
			  "upgrade the server");
}

// With `may_reduce`, a receiver that is too old gives an error with EPROTONOSUPPORT.
static struct error *deliver(struct receiver *receiver, const struct byte_vec *body,
			     bool may_reduce, const struct retry_policy *retry)
{
	const struct protocol *protocol = receiver->protocol;
	struct client_request request = {
		.target = receiver->path,
		.content_type = protocol->content_type,
		.header = protocol->header,
		.body = body->items,
		.body_size = body->count,
		.timeout_ns = REQUEST_TIMEOUT_NS,
		.max_reply_size = MAX_REPLY_BYTES,
		.cancelled = retry->cancelled,
	};
	for (unsigned failures = 1;; failures++) {
		CLEANUP(client_reply_clear) struct client_reply reply = {0};
		CLEANUP(error_destroy)
		struct error *err = client_send(receiver->client, &request, &reply)
					    ?: protocol->check_reply(&reply);
		if (!err)
			return NULL;
		if (reply.status == 501 && may_reduce) {
			err->errnum = EPROTONOSUPPORT;
			return TAKE(err);
		}
		if (reply.status == 401)
			err = error_hint(err,
					 "give the receiver's token in --push-token-file, after "
					 "its --push");
		if (err->errnum == EFBIG || (reply.status && !protocol->may_retry(reply.status)))
			return TAKE(err);
		struct push_failure failure = {err, reply.status, failures,
					       backoff_ns(failures, reply.retry_after_ns)};
		if (!retry->wait(retry->context, &failure)) {
			err->errnum = ECANCELED;
			return TAKE(err);
		}
	}
}

static void cleanup_bodies_clear(struct bodies *bodies)
{
	VEC_FOREACH(body, bodies)
		VEC_FREE(body);
	VEC_FREE(bodies);
}

static struct error *push(struct receiver *receiver, const struct window *windows, size_t count,
			  bool may_reduce, const struct retry_policy *retry)
{
	CLEANUP(bodies_clear) struct bodies bodies = {0};
	receiver->protocol->encode(windows, count, &bodies);
	// One part that is refused is no reason to keep back the others.
	struct error *last = NULL;
	VEC_FOREACH(body, &bodies) {
		struct error *err = deliver(receiver, body, may_reduce, retry);
		if (!err)
			continue;
		error_discard(last);
		last = err;
		if (err->errnum == ECANCELED)
			break;
	}
	return last;
}

static struct error *push_reduced(struct receiver *receiver, const struct window *windows,
				  size_t count, const struct retry_policy *retry)
{
	CLEANUP(windows_clear) struct window_vec copies = {0};
	CLEANUP(vec_free) struct window_vec sent = {0};
	for (size_t i = 0; i < count; i++) {
		struct profile *copy = receiver->protocol->reduce(windows[i].profile);
		if (copy)
			VEC_PUSH(&copies, {.profile = copy});
		VEC_PUSH(&sent, {windows[i].id, copy ?: windows[i].profile});
	}
	struct error *err = push(receiver, sent.items, count, false, retry);
	receiver->reduced_windows += err ? 0 : copies.count;
	return err;
}

struct error *receiver_push(struct receiver *receiver, const struct window *windows, size_t count,
			    const struct retry_policy *retry)
{
	if (clock_monotonic_ns() >= receiver->reduced_until_ns) {
		struct error *err =
			push(receiver, windows, count, receiver->protocol->reduce, retry);
		if (!err || err->errnum != EPROTONOSUPPORT || !receiver->protocol->reduce)
			return err;
		error_discard(err);
		receiver->reduced_until_ns = clock_monotonic_ns() + REDUCED_FOR_NS;
	}
	return push_reduced(receiver, windows, count, retry);
}
