// Sends HTTP requests to one server, for the stores at a URL and for pushing. A client keeps its
// connection open and serves one thread at a time. It follows no redirect, because a redirect could
// carry credentials elsewhere. The usual proxy variables apply, except to loopback, and
// SSL_CERT_FILE names the certificate authorities to trust.
#pragma once

#include "base/vec.h"
#include "http/credentials.h"
#include "http/url.h"

#include <stdatomic.h>

struct client;

struct client_request {
	const char *target;	  // the path and the query
	const char *content_type; // makes it a POST
	const char *header;	  // one more, as "Name: value"; or NULL
	const void *body;
	size_t body_size;
	uint64_t timeout_ns;
	size_t max_reply_size;
	const atomic_bool *cancelled; // ends the request within a second of being set; or NULL
};

struct client_reply {
	unsigned status;
	struct byte_vec body;	 // followed by a NUL
	uint64_t retry_after_ns; // or 0
	char *redirect;		 // a target on this server, the URL of another one, or NULL
};

// Takes the URL's host, port and login, and speaks TLS if its scheme ends in 's'. The credentials'
// files are checked now and read again for each request, so they can be rotated.
MUST_CHECK struct error *client_create(const struct url *url, const struct credentials *credentials,
				       struct client **ret);
void client_destroy(struct client *client);
DEFINE_CLEANUP(client_destroy, struct client *)

// Fails only if no whole reply came, with EFBIG if it was too long. Any status is a reply.
MUST_CHECK struct error *client_send(struct client *client, const struct client_request *request,
				     struct client_reply *ret);

// Makes the error for a reply that the caller does not accept, such as "HTTP 503: " and the start
// of the body.
ERROR_MAKER struct error *client_reply_error(const struct client_reply *reply);

static inline void cleanup_client_reply_clear(struct client_reply *reply)
{
	VEC_FREE(&reply->body);
	free(TAKE(reply->redirect));
}
