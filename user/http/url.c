#include "http/url.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

#include <arpa/inet.h>
#include <ctype.h>

static bool has_only(const char *text, const char *punctuation)
{
	for (; *text; text++)
		if (!isalnum((unsigned char)*text) && !strchr(punctuation, *text))
			return false;
	return true;
}

static struct error *malformed(const char *why)
{
	return error_hint(error_usage("the URL %s", why),
			  "write SCHEME://[USER:PASSWORD@]HOST[:PORT][/PATH], and percent-encode "
			  "the user and the password");
}

static char *decode(const char *at, const char *end)
{
	char *text = xcalloc(end - at + 1, 1);
	for (char *out = text; at < end; out++) {
		bool escaped = *at == '%' && end - at >= 3 && isxdigit((unsigned char)at[1]) &&
			       isxdigit((unsigned char)at[2]);
		*out = (char)(escaped ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
		at += escaped ? 3 : 1;
	}
	return text;
}

// Cuts ":PORT" off the host.
static struct error *split_port(struct url *url)
{
	char *colon = strrchr(url->host, ':');
	if (!colon || strchr(colon, ']'))
		return NULL;
	*colon = '\0';
	uint64_t port;
	if (error_discard(count_parse(colon + 1, 1, UINT16_MAX, &port)))
		return malformed("has no valid port");
	url->port = port;
	return NULL;
}

struct error *url_parse(const char *text, struct url *ret)
{
	const char *separator = strstr(text, "://");
	if (!separator)
		return malformed("has no scheme");
	CLEANUP(url_clear) struct url url = {.scheme = xstrndup(text, separator - text)};
	const char *host = separator + strlen("://"), *path = strchrnul(host, '/');
	const char *at = memrchr(host, '@', path - host);
	if (at) {
		const char *colon = memchr(host, ':', at - host);
		url.user = decode(host, colon ? colon : at);
		url.password = decode(colon ? colon + 1 : at, at);
		host = at + 1;
	}
	url.host = xstrndup(host, path - host);
	url.path = xstrdup(path);
	while (text_ends_with(url.path, "/"))
		url.path[strlen(url.path) - 1] = '\0';

	struct error *err = split_port(&url);
	if (err)
		return err;
	if (!has_only(url.scheme, "+"))
		return malformed("has no valid scheme");
	if (!url.host[0] || !has_only(url.host, url.host[0] == '[' ? "[:.]" : ".-_"))
		return malformed("has no valid host");
	// An '@' here is the end of a password that holds a slash.
	if (!has_only(url.path, "/.-_~%+:,="))
		return malformed("has a query or an odd character in its path");
	*ret = url;
	url = (struct url){0};
	return NULL;
}

void url_clear(struct url *url)
{
	free(url->scheme);
	free(url->user);
	free(url->password);
	free(url->host);
	free(url->path);
	*url = (struct url){0};
}

char *url_format(const struct url *url)
{
	if (url->port)
		return xasprintf("%s://%s:%u%s", url->scheme, url->host, url->port, url->path);
	return xasprintf("%s://%s%s", url->scheme, url->host, url->path);
}

bool url_is_loopback(const struct url *url)
{
	struct in_addr address;
	if (inet_pton(AF_INET, url->host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return text_equals(url->host, "localhost") || text_equals(url->host, "[::1]");
}

char *url_add_parameter(char *target, const char *key, const char *value)
{
	char *longer;
	size_t size;
	FILE *out = open_memstream(&longer, &size);
	fprintf(out, "%s%c%s=", target, strchr(target, '?') ? '&' : '?', key);
	for (const unsigned char *c = (const unsigned char *)value; *c; c++)
		fprintf(out, isalnum(*c) || strchr("-._~", *c) ? "%c" : "%%%02X", *c);
	fclose(out);
	free(target);
	return longer;
}
