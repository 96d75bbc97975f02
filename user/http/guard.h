// Checks the Host header and the token of each request. The HTTP server prepares it before it
// starts, and then calls it on each connection's thread.
#pragma once

#include "http/listener.h"
#include "http/server.h"

struct http_guard {
	char *tokens[HTTP_PUBLIC]; // by access; NULL where none is needed
	const struct string_vec *allowed_hosts;
	const struct http_listener *listener;
};

// Reads the token files. The options and the listener must outlive the guard.
MUST_CHECK struct error *http_guard_prepare(struct http_guard *guard,
					    const struct http_options *options,
					    const struct http_listener *listener);
void http_guard_clear(struct http_guard *guard);

// Returns a usage error if routes with this access would be open to the network without a token.
MUST_CHECK struct error *http_guard_check_exposure(const struct http_guard *guard,
						   enum http_access access);

// A refusal sets `*status`.
MUST_CHECK struct error *http_guard_admit(const struct http_guard *guard,
					  const struct http_request *request,
					  enum http_access access, unsigned *status);
