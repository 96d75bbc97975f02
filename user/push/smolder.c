// Pushes windows to `smolder serve`.
#include "push/protocol.h"
#include "push/wire.h"

#include "base/json.h"

static void encode(const struct window *windows, size_t count, struct bodies *out)
{
	struct byte_vec body = {0};
	wire_encode(windows, count, &body);
	VEC_PUSH(out, {body});
}

// A 200 from something else at that address must not count as an acknowledgement.
static struct error *check_reply(const struct client_reply *reply)
{
	CLEANUP(json_object_put)
	struct json_object *json = json_tokener_parse((const char *)reply->body.items);
	if (reply->status == 200 && json_object_object_get_ex(json, "stored", NULL))
		return NULL;
	return client_reply_error(reply);
}

// Only a fault in the body is final. A wrong token or address can be corrected, so the windows
// wait.
static bool may_retry(const struct client_reply *reply)
{
	unsigned status = reply->status;
	return status != 400 && status != 413 && status != 422;
}

const struct protocol smolder_protocol = {
	.scheme_prefix = "",
	.path = WIRE_PATH,
	.content_type = "application/vnd.smolder.windows",
	// An open connection takes a thread of the server, and this connection would mostly be
	// idle.
	.header = "Connection: close",
	.max_windows = WIRE_MAX_WINDOWS,
	.encode = encode,
	.check_reply = check_reply,
	.may_retry = may_retry,
	.reduce = wire_reduce,
};
