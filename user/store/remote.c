// The store of an agent or server, read through its API (/api/v1/sums and /api/v1/extent).
#include "base/alloc.h"
#include "base/clock.h"
#include "format/pprof.h"
#include "http/client.h"
#include "store/backend.h"

#include <errno.h>
#include <inttypes.h>
#include <json-c/json.h>
#include <string.h>

#define TIMEOUT_NS (120 * NS_PER_S)
#define MAX_REPLY_BYTES (1 << 30)

struct remote_store {
	struct store store;
	struct url url;
	struct credentials credentials;
};

DEFINE_CLEANUP(json_object_put, struct json_object *)

static void remote_close(struct store *store)
{
	url_clear(&((struct remote_store *)store)->url);
	free(store);
}

static struct error *remote_open(const struct store_options *options, struct store **ret)
{
	struct remote_store *remote = xcalloc(1, sizeof(*remote));
	remote->credentials = (struct credentials){options->token_file, options->header_file};
	struct error *err = url_parse(options->location, &remote->url);
	if (err)
		remote_close(&remote->store);
	else
		*ret = &remote->store;
	return err;
}

static struct error *explain(const struct client_reply *reply)
{
	CLEANUP(json_object_put)
	struct json_object *json = json_tokener_parse((const char *)reply->body.items);
	const char *message = json_object_get_string(json_object_object_get(json, "error"));
	const char *hint = json_object_get_string(json_object_object_get(json, "hint"));
	if (!message)
		return error_hint(client_reply_error(reply),
				  "check that --store names a Smolder agent or server");
	struct error *err = error_create("%s", message);
	err->usage = reply->status == 400;
	err->errnum = reply->status == 422 ? EFBIG : reply->status == 503 ? ETIMEDOUT : 0;
	if (reply->status == 401)
		hint = "give its read token in --token-file";
	return hint ? error_hint(err, "%s", hint) : err;
}

static struct error *get(struct store *store, const char *route, struct client_reply *ret)
{
	const struct remote_store *remote = (struct remote_store *)store;
	CLEANUP(free) char *target = xasprintf("%s/api/v1/%s", remote->url.path, route);
	CLEANUP(client_destroy) struct client *client = NULL;
	struct client_request request = {
		.target = target, .timeout_ns = TIMEOUT_NS, .max_reply_size = MAX_REPLY_BYTES};
	struct error *err = client_create(&remote->url, &remote->credentials, &client)
				    ?: client_send(client, &request, ret);
	if (err || ret->status == 200)
		return err;
	CLEANUP(free) char *name = url_format(&remote->url);
	return error_wrap(explain(ret), "%s answered", name);
}

static struct error *get_sums(struct store *store, const struct store_query *query,
			      unsigned details, struct profile *result)
{
	CLEANUP(free)
	char *route =
		xasprintf("sums?from_ns=%" PRIu64 "&to_ns=%" PRIu64 "&step_ns=%" PRIu64 "%s%s%s",
			  query->from_ns, query->to_ns, query->resolution_ns,
			  query->without_stacks ? "&without_stacks" : "",
			  query->all_labels ? "&all_labels" : "", query->spans ? "&spans" : "");
	if (query->event)
		route = url_add_parameter(route, "event", query->event);
	if (query->recorded_event)
		route = url_add_parameter(route, "recorded", query->recorded_event);
	VEC_FOREACH(where, &query->where)
		route = url_add_parameter(route, "where", *where);
	VEC_FOREACH(label, &query->labels)
		route = url_add_parameter(route, "label", *label);
	for (enum detail kind = 0; kind < DETAIL_COUNT; kind++)
		if (details & 1U << kind)
			route = url_add_parameter(route, "detail", detail_names[kind]);
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	return get(store, route, &reply)
		       ?: pprof_decode(reply.body.items, reply.body.count, MAX_REPLY_BYTES, result)
		       ?: store_query_check(query, result);
}

static struct error *remote_query(struct store *store, const struct store_query *query,
				  struct profile *result, UNUSED struct damage *damage)
{
	struct store_query asked = *query;
	struct error *err = get_sums(store, &asked, query->details, result);
	// An older Smolder cannot leave windows out of its spans, so its rates count all windows.
	if (err && err->usage && strstr(err->message, "bad parameter 'recorded'")) {
		error_discard(err);
		asked.recorded_event = NULL;
		err = get_sums(store, &asked, query->details, result);
	}
	if (err && err->usage && strstr(err->message, "bad parameter 'spans'"))
		return error_hint(
			err,
			"it is an older Smolder, which cannot give rates to this one: upgrade it");
	// An older Smolder refuses this parameter too, and has no details to give.
	if (!err || !err->usage || !strstr(err->message, "bad parameter 'detail'"))
		return err;
	error_discard(err);
	return get_sums(store, &asked, 0, result);
}

static struct error *remote_extent(struct store *store, struct store_extent *ret)
{
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	struct error *err = get(store, "extent", &reply);
	if (err)
		return err;
	CLEANUP(json_object_put)
	struct json_object *json = json_tokener_parse((const char *)reply.body.items);
	if (!json_object_object_get(json, "end_ns"))
		return explain(&reply);
	ret->start_ns = json_object_get_uint64(json_object_object_get(json, "start_ns"));
	ret->end_ns = json_object_get_uint64(json_object_object_get(json, "end_ns"));
	ret->bytes = json_object_get_uint64(json_object_object_get(json, "bytes"));
	return NULL;
}

const struct store_backend remote_backend = {
	.schemes = {"http://", "https://"},
	.open = remote_open,
	.close = remote_close,
	.query = remote_query,
	.extent = remote_extent,
};
