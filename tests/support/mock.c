#include "support/mock.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <arpa/inet.h>
#include <poll.h>

struct mock mock_start(void)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	cr_assert(fd >= 0 && !bind(fd, (struct sockaddr *)&address, size) && !listen(fd, 64) &&
		  !getsockname(fd, (struct sockaddr *)&address, &size));
	return (struct mock){fd, format("127.0.0.1:%u", ntohs(address.sin_port))};
}

static bool read_request(struct mock_request *request)
{
	CLEANUP(vec_free) VEC(char) head = {0};
	while (head.count < 4 || memcmp(head.items + head.count - 4, "\r\n\r\n", 4) != 0) {
		char byte;
		if (read(request->fd, &byte, 1) != 1)
			return false;
		VEC_PUSH(&head, byte);
	}
	request->head = xstrndup(head.items, head.count);
	const char *target = strchrnul(request->head, '/');
	request->target = xstrndup(target, strcspn(target, " "));
	const char *length = strstr(request->head, "Content-Length: ");
	size_t size = length ? strtoul(length + strlen("Content-Length: "), NULL, 10) : 0;
	VEC_EXTEND(&request->body, size + 1);
	request->body.count = size;
	request->arrived_ns = clock_monotonic_ns();
	return !size || recv(request->fd, request->body.items, size, MSG_WAITALL) == (ssize_t)size;
}

bool mock_next(const struct mock *mock, const struct child *client, struct mock_request *ret)
{
	while (!client || child_is_alive(client)) {
		if (poll(&(struct pollfd){mock->fd, POLLIN}, 1, 20) != 1)
			continue;
		*ret = (struct mock_request){accept4(mock->fd, NULL, NULL, SOCK_CLOEXEC)};
		if (read_request(ret))
			return true;
		close(ret->fd);
	}
	return false;
}

void mock_reply_bytes(struct mock_request *request, unsigned status, const char *headers,
		      const void *body, size_t size)
{
	CLEANUP(free)
	char *head =
		xasprintf("HTTP/1.1 %u Mock\r\n%sConnection: close\r\nContent-Length: %zu\r\n\r\n",
			  status, headers, size);
	send(request->fd, head, strlen(head), MSG_NOSIGNAL);
	send(request->fd, body, size, MSG_NOSIGNAL);
	close(request->fd);
}

void mock_reply(struct mock_request *request, unsigned status, const char *headers,
		const char *body)
{
	mock_reply_bytes(request, status, headers, body, strlen(body));
}
