#include "http/listener.h"

#include "base/alloc.h"
#include "base/units.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>

DEFINE_CLEANUP(freeaddrinfo, struct addrinfo *)

enum address_kind address_kind(const char *text)
{
	struct in_addr v4;
	struct in6_addr v6;
	if (inet_pton(AF_INET, text, &v4) == 1)
		return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
	if (inet_pton(AF_INET6, text, &v6) == 1)
		return IN6_IS_ADDR_LOOPBACK(&v6) ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
	return NOT_AN_ADDRESS;
}

char *authority_split(const char *authority, const char **ret_port)
{
	bool bracketed = authority[0] == '[' && strchr(authority, ']');
	size_t length = strcspn(authority + bracketed, bracketed ? "]" : ":");
	const char *rest = authority + length + 2 * bracketed;
	*ret_port = *rest ? rest + (*rest == ':') : NULL;
	return xstrndup(authority + bracketed, length);
}

static struct error *bind_socket(const struct addrinfo *address, struct http_listener *listener)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	int fd = listener->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
	    bind(fd, address->ai_addr, address->ai_addrlen) != 0 ||
	    getsockname(fd, (struct sockaddr *)&bound, &size) != 0)
		return error_errno(errno, "bind");
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	listener->is_loopback = address_kind(host) == LOOPBACK_ADDRESS;
	listener->authority = xasprintf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
	return NULL;
}

struct error *http_listener_bind(const char *address, struct http_listener *ret)
{
	const char *port;
	uint64_t port_number;
	*ret = (struct http_listener){.fd = -1, .host = authority_split(address, &port)};
	if (!port || error_discard(count_parse(port, 0, UINT16_MAX, &port_number)))
		return error_hint(error_usage("'%s' is not an address to listen on", address),
				  "write HOST:PORT, as in 127.0.0.1:7117 or [::1]:7117");

	CLEANUP(freeaddrinfo) struct addrinfo *found = NULL;
	struct addrinfo wanted = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
	int code = getaddrinfo(*ret->host ? ret->host : NULL, port, &wanted, &found);
	struct error *err = code ? error_create("%s", gai_strerror(code)) : bind_socket(found, ret);
	if (!err)
		return NULL;
	if (err->errnum == EADDRINUSE)
		err = error_hint(err, "is an agent running already? --listen picks another port");
	return error_wrap(err, "cannot listen on %s", address);
}

void http_listener_clear(struct http_listener *listener)
{
	cleanup_close(&listener->fd);
	free(listener->host);
	free(listener->authority);
}
