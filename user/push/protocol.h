// Declares what a kind of receiver implements. Each kind is a file and a row in receiver.c, which
// calls it on the thread that pushes.
#pragma once

#include "http/client.h"
#include "profile/model/window.h"

struct body {
	struct byte_vec bytes;
	const char *service; // borrowed from the window; NULL if the body holds several
};

DEFINE_VEC(bodies, struct body)

struct protocol {
	const char *scheme_prefix; // before "http"
	const char *path;
	const char *content_type;
	const char *header; // or NULL
	size_t max_windows; // for one call of `encode`
	// Appends the body of each request that the windows take.
	void (*encode)(const struct window *windows, size_t count, struct bodies *out);
	// NULL if the receiver took all of the body.
	struct error *(*check_reply)(const struct client_reply *reply);
	// Whether to send the same body again after a reply that was not accepted.
	bool (*may_retry)(const struct client_reply *reply);
	// This optional function gives the receiver's warning in a reply that was accepted, or
	// NULL.
	struct error *(*read_warning)(const struct client_reply *reply);
	// This optional function gives a copy of the window for an older receiver, which has
	// answered 501. It returns NULL if there is nothing to leave out.
	struct profile *(*reduce)(const struct profile *window);
};

extern const struct protocol smolder_protocol, pyroscope_protocol, otlp_protocol;
