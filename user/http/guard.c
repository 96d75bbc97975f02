#include "http/guard.h"

#include "base/alloc.h"
#include "http/credentials.h"

#include <limits.h>
#include <microhttpd.h>
#include <string.h>

static const char *const token_options[] = {
	[HTTP_READ] = "--read-token-file", [HTTP_WRITE] = "--write-token-file"};

static struct error *read_token(const char *path, char **ret)
{
	return path ? credentials_read_token(path, ret) : NULL;
}

struct error *http_guard_prepare(struct http_guard *guard, const struct http_options *options,
				 const struct http_listener *listener)
{
	*guard =
		(struct http_guard){.allowed_hosts = &options->allowed_hosts, .listener = listener};
	return read_token(options->read_token_file, &guard->tokens[HTTP_READ])
		       ?: read_token(options->write_token_file, &guard->tokens[HTTP_WRITE]);
}

void http_guard_clear(struct http_guard *guard)
{
	free(guard->tokens[HTTP_READ]);
	free(guard->tokens[HTTP_WRITE]);
}

struct error *http_guard_check_exposure(const struct http_guard *guard, enum http_access access)
{
	if (access == HTTP_PUBLIC || guard->tokens[access] || guard->listener->is_loopback)
		return NULL;
	return error_hint(error_usage("listening on %s, beyond loopback, needs %s",
				      guard->listener->authority, token_options[access]),
			  "make a token: head -c 24 /dev/urandom | base64 >FILE");
}

// This guards against DNS rebinding: a web page can point its own host name at this machine, and
// then read the replies.
static bool is_our_host(const struct http_guard *guard, const char *authority)
{
	const char *port;
	CLEANUP(free) char *host = authority_split(authority, &port);
	VEC_FOREACH(allowed, guard->allowed_hosts)
		if (!strcasecmp(host, *allowed))
			return true;
	enum address_kind kind = address_kind(host);
	if (kind != NOT_AN_ADDRESS)
		return kind == LOOPBACK_ADDRESS || !guard->listener->is_loopback;
	char machine[HOST_NAME_MAX + 1] = "";
	gethostname(machine, sizeof(machine) - 1);
	return !strcasecmp(host, "localhost") || !strcasecmp(host, machine) ||
	       !strcasecmp(host, guard->listener->host);
}

// The comparison's time does not depend on how much of `given` is right.
static bool is_token(const char *given, const char *token)
{
	size_t given_length = strlen(given), length = strlen(token);
	volatile size_t difference = given_length ^ length;
	for (size_t i = 0; i < given_length; i++)
		difference |= given[i] ^ token[i % length];
	return !difference;
}

static bool carries_token(const struct http_request *request, const char *token)
{
	const char bearer[] = "Bearer ";
	const char *header = http_header(request, MHD_HTTP_HEADER_AUTHORIZATION) ?: "";
	if (!strncasecmp(header, bearer, strlen(bearer)))
		return is_token(header + strlen(bearer), token);
	char *password = NULL;
	MHD_free(MHD_basic_auth_get_username_password(request->connection, &password));
	bool is_right = password && is_token(password, token);
	MHD_free(password);
	return is_right;
}

struct error *http_guard_admit(const struct http_guard *guard, const struct http_request *request,
			       enum http_access access, unsigned *status)
{
	const char *host = http_header(request, MHD_HTTP_HEADER_HOST);
	if (host && !is_our_host(guard, host)) {
		*status = MHD_HTTP_FORBIDDEN;
		return error_hint(error_create("'%s' is not a name of this server", host),
				  "if it is, start Smolder with --allow-host NAME");
	}
	if (access == HTTP_WRITE && http_header(request, "Origin")) {
		*status = MHD_HTTP_FORBIDDEN;
		return error_create("web pages may not write");
	}
	if (access == HTTP_PUBLIC || !guard->tokens[access] ||
	    carries_token(request, guard->tokens[access]))
		return NULL;
	*status = MHD_HTTP_UNAUTHORIZED;
	return error_hint(error_create("the token is missing or wrong"),
			  "send the token from the server's %s as 'Authorization: Bearer TOKEN', "
			  "or as the password",
			  token_options[access]);
}
