// Parses the address of --listen and binds its socket. The HTTP server does that before it starts,
// and any thread may use the functions that take addresses apart.
#pragma once

#include "base/error.h"

struct http_listener {
	int fd;
	char *host; // as given, without brackets
	bool is_loopback;
	char *authority; // HOST:PORT for a URL, with the port that was bound
};

// Binds, but does not listen yet.
MUST_CHECK struct error *http_listener_bind(const char *address, struct http_listener *ret);
void http_listener_clear(struct http_listener *listener);

enum address_kind {
	NOT_AN_ADDRESS,
	LOOPBACK_ADDRESS,
	OTHER_ADDRESS
};

// Classifies an IPv4 or IPv6 address that is given as text.
enum address_kind address_kind(const char *text);
// The host of HOST, HOST:PORT or [IPV6]:PORT, which the caller frees. `ret_port` points into
// `authority`, and is NULL if there is no port.
char *authority_split(const char *authority, const char **ret_port);
