#include "push/receiver.h"

#include "base/alloc.h"
#include "base/text.h"
#include "http/backoff.h"
#include "push/backlog.h"

#include <errno.h>

#define REQUEST_TIMEOUT_NS (60 * NS_PER_S)
// After this long, a receiver that was too old is offered whole windows again.
#define REDUCED_FOR_NS (60 * NS_PER_S)
#define MAX_REPLY_BYTES (4 << 20)
#define MAX_REDIRECTS 5
#define MAX_BACKLOG_BYTES (16 << 20)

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
	struct backlog backlog;
	uint64_t throttled_requests, lost_requests;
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
	backlog_clear(&receiver->backlog);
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

struct receiver_backlog receiver_backlog(const struct receiver *receiver)
{
	const struct backlog *backlog = &receiver->backlog;
	struct receiver_backlog status = {backlog->count, receiver->throttled_requests,
					  receiver->lost_requests};
	VEC_FOREACH(service, &backlog->services)
		status.may_pass |= !backlog_is_singled_out(backlog, service);
	return status;
}

// A redirect is followed only within the server, because another server must not get the
// credentials.
static struct error *send_body(struct receiver *receiver, const struct body *body,
			       const struct retry_policy *retry, struct client_reply *ret)
{
	CLEANUP(free) char *target = xstrdup(receiver->path);
	for (int redirects = 0;; redirects++) {
		struct client_request request = {
			.target = target,
			.content_type = receiver->protocol->content_type,
			.header = receiver->protocol->header,
			.body = body->bytes.items,
			.body_size = body->bytes.count,
			.timeout_ns = REQUEST_TIMEOUT_NS,
			.max_reply_size = MAX_REPLY_BYTES,
			.cancelled = retry->cancelled,
		};
		struct error *err = client_send(receiver->client, &request, ret);
		// 303 asks for a GET, as a login page does.
		if (err || !ret->redirect || ret->redirect[0] != '/' || ret->status == 303 ||
		    redirects == MAX_REDIRECTS)
			return err ?: receiver->protocol->check_reply(ret);
		free(target);
		target = TAKE(ret->redirect);
		cleanup_client_reply_clear(ret);
		*ret = (struct client_reply){0};
	}
}

static struct error *add_hint(struct error *err, const struct client_reply *reply)
{
	if (reply->status == 401)
		return error_hint(err, "give the receiver's token in --push-token-file, after its "
				       "--push");
	if (!reply->redirect)
		return err;
	// The URL may hold a login or a token.
	const char *at = strrchr(reply->redirect, '@');
	const char *place = at ? at + 1 : reply->redirect;
	return error_hint(err, "it redirects to %.*s; give the receiver's own URL to --push",
			  (int)strcspn(place, "?#"), place);
}

// Takes the warning, which may be NULL.
static void tell(const struct receiver *receiver, const struct retry_policy *retry,
		 struct error *warning)
{
	if (!warning)
		return;
	warning = error_wrap(warning, "%s", receiver->name);
	retry->warn(retry->context, warning);
	error_destroy(warning);
}

// With `may_reduce`, a receiver that is too old gives an error with EPROTONOSUPPORT. A 429 for one
// service's body gives one with EAGAIN, and `ret_asked_ns` is then the receiver's Retry-After.
static struct error *deliver(struct receiver *receiver, const struct body *body, bool may_reduce,
			     const struct retry_policy *retry, uint64_t *ret_asked_ns)
{
	const struct protocol *protocol = receiver->protocol;
	for (unsigned failures = 1;; failures++) {
		CLEANUP(client_reply_clear) struct client_reply reply = {0};
		CLEANUP(error_destroy) struct error *err = send_body(receiver, body, retry, &reply);
		if (!err) {
			receiver->backlog.taken++;
			tell(receiver, retry,
			     protocol->read_warning ? protocol->read_warning(&reply) : NULL);
			return NULL;
		}
		if (reply.status == 501 && may_reduce) {
			err->errnum = EPROTONOSUPPORT;
			return TAKE(err);
		}
		if (reply.status == 429 && body->service) {
			receiver->throttled_requests++;
			*ret_asked_ns = reply.retry_after_ns;
			err->errnum = EAGAIN;
			return TAKE(err);
		}
		err = add_hint(err, &reply);
		if (err->errnum == EFBIG ||
		    (reply.status && !reply.redirect && !protocol->may_retry(&reply)))
			return TAKE(err);
		struct push_failure failure = {err, reply.status, failures,
					       backoff_ns(failures, reply.retry_after_ns)};
		if (!retry->wait(retry->context, &failure)) {
			err->errnum = ECANCELED;
			return TAKE(err);
		}
	}
}

static void lose_oldest(struct receiver *receiver, struct held_service *service,
			const struct error *cause, const struct retry_policy *retry)
{
	tell(receiver, retry,
	     error_create("samples of '%s' are lost: %s", service->name, cause->message));
	receiver->lost_requests++;
	backlog_remove_oldest(&receiver->backlog, service);
}

// Sends what is held of each service whose backoff has passed. It fails only with ECANCELED.
static struct error *send_due(struct receiver *receiver, const struct retry_policy *retry)
{
	struct backlog *backlog = &receiver->backlog;
	uint64_t now_ns = clock_monotonic_ns(), asked_ns = 0;
	for (struct held_service *service;
	     (service = backlog_next(backlog)) && service->due_ns <= now_ns;) {
		CLEANUP(error_destroy)
		struct error *err =
			deliver(receiver, service->bodies.items, false, retry, &asked_ns);
		if (!err) {
			service->failures = 0;
			backlog_remove_oldest(backlog, service);
		} else if (err->errnum == EAGAIN) {
			backlog_postpone(backlog, service, TAKE(err), asked_ns);
		} else if (err->errnum == ECANCELED) {
			return TAKE(err);
		} else {
			lose_oldest(receiver, service, err, retry);
		}
	}
	return NULL;
}

// Waits until the next service is due, and sends its requests. It fails only with ECANCELED.
static struct error *await_turn(struct receiver *receiver, const struct retry_policy *retry)
{
	const struct held_service *next = backlog_next(&receiver->backlog);
	uint64_t now_ns = clock_monotonic_ns();
	struct push_failure failure = {next->cause, 429, next->failures,
				       MAX(next->due_ns, now_ns) - now_ns};
	if (retry->wait(retry->context, &failure))
		return send_due(receiver, retry);
	struct error *err = error_create("for '%s': %s", next->name, next->cause->message);
	err->errnum = ECANCELED;
	return err;
}

// If the receiver keeps refusing one service, that service loses its oldest samples. If its limit
// applies to all services, the push waits instead.
static struct error *make_room(struct receiver *receiver, const struct retry_policy *retry)
{
	struct backlog *backlog = &receiver->backlog;
	struct error *err = NULL;
	while (!err && backlog->bytes > MAX_BACKLOG_BYTES) {
		struct held_service *largest = NULL;
		VEC_FOREACH(service, &backlog->services)
			if (backlog_is_singled_out(backlog, service) &&
			    (!largest || service->bytes > largest->bytes))
				largest = service;
		if (largest)
			lose_oldest(receiver, largest, largest->cause, retry);
		else
			err = await_turn(receiver, retry);
	}
	return err;
}

struct error *receiver_flush(struct receiver *receiver, const struct retry_policy *retry)
{
	struct error *err = NULL;
	while (!err && receiver->backlog.count)
		err = await_turn(receiver, retry);
	return err;
}

static struct error *deliver_or_hold(struct receiver *receiver, struct body *body, bool may_reduce,
				     const struct retry_policy *retry)
{
	struct backlog *backlog = &receiver->backlog;
	if (backlog_find(backlog, body->service)) {
		backlog_add(backlog, body);
		return NULL;
	}
	uint64_t asked_ns = 0;
	struct error *err = deliver(receiver, body, may_reduce, retry, &asked_ns);
	if (!err || err->errnum != EAGAIN)
		return err;
	tell(receiver, retry,
	     error_create("samples of '%s' wait while the others go on: %s", body->service,
			  err->message));
	backlog_postpone(backlog, backlog_add(backlog, body), err, asked_ns);
	return NULL;
}

static void cleanup_bodies_clear(struct bodies *bodies)
{
	VEC_FOREACH(body, bodies)
		VEC_FREE(&body->bytes);
	VEC_FREE(bodies);
}

static struct error *push(struct receiver *receiver, const struct window *windows, size_t count,
			  bool may_reduce, const struct retry_policy *retry)
{
	CLEANUP(bodies_clear) struct bodies bodies = {0};
	receiver->protocol->encode(windows, count, &bodies);
	// One part that is refused is no reason to keep back the others.
	CLEANUP(error_destroy) struct error *refusal = NULL;
	VEC_FOREACH(body, &bodies) {
		struct error *err = deliver_or_hold(receiver, body, may_reduce, retry);
		if (err && err->errnum == ECANCELED)
			return err;
		if (err) {
			error_destroy(refusal);
			refusal = err;
		}
	}
	return send_due(receiver, retry) ?: make_room(receiver, retry) ?: TAKE(refusal);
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
