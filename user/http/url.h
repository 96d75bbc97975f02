// Takes the URLs of servers apart, so that what is shown never holds a password. Stores, receivers
// and the HTTP client call it, from any thread.
#pragma once

#include "base/error.h"

// SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH]. The strings are owned.
struct url {
	char *scheme;
	char *user, *password; // decoded; both NULL without a login
	char *host;	       // an IPv6 address keeps its brackets
	char *path;	       // "" or "/a/b", without a slash at the end
	unsigned port;	       // or 0
};

// Returns a usage error, which does not repeat the text.
MUST_CHECK struct error *url_parse(const char *text, struct url *ret);
void url_clear(struct url *url);
#define cleanup_url_clear url_clear

// The URL without its login. The caller frees it.
char *url_format(const struct url *url);
bool url_is_loopback(const struct url *url);

// Appends KEY=VALUE, with the value percent-encoded, to the query of `target`, which it frees. The
// caller frees the result.
MUST_CHECK char *url_add_parameter(char *target, const char *key, const char *value);
