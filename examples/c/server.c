// A small HTTP server whose requests take as long as their paths say.
//
// Usage: server threads|loop SECONDS. It prints "ready PORT", and listens on the loopback address.
//   /wait/MS    waits for that many milliseconds, and replies
//   /burn/MS    uses that much CPU time, and replies
//   /stream/MS  writes the head of the reply, waits, and writes the body
//   /hold       prints "holding", and replies after a byte on standard input
//   /drop       closes the connection without a reply
// With `threads`, each connection has a thread. With `loop`, one thread serves them all, and it
// answers /hold only after the next other request.
#include "example.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define HEAD "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n"
#define BODY "ok\n"

struct connection {
	int fd;
	size_t size;
	char text[4096];
};

static void say(int fd, const char *text)
{
	send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static bool read_more(struct connection *connection)
{
	ssize_t got = read(connection->fd, connection->text + connection->size,
			   sizeof(connection->text) - 1 - connection->size);
	connection->size += got > 0 ? got : 0;
	connection->text[connection->size] = '\0';
	return got > 0;
}

// Takes the next request with its body out of the connection, and keeps only its path.
static bool take_request(struct connection *connection, char path[256])
{
	char *end;
	while (!(end = strstr(connection->text, "\r\n\r\n")))
		if (!read_more(connection))
			return false;
	*end = '\0';
	const char *length = strstr(connection->text, "Content-Length: ");
	size_t size = end + 4 - connection->text;
	size += length ? strtoul(strchr(length, ' '), NULL, 10) : 0;
	if (strstr(connection->text, "Expect: 100-continue"))
		say(connection->fd, "HTTP/1.1 100 Continue\r\n\r\n");
	if (sscanf(connection->text, "%*s %255s", path) != 1)
		return false;
	while (connection->size < size)
		if (!read_more(connection))
			return false;
	connection->size -= size;
	memmove(connection->text, connection->text + size, connection->size + 1);
	return true;
}

FRAME static void await_backend(double seconds)
{
	sleep_for(seconds);
	NO_TAIL_CALL;
}

FRAME static void compute(double seconds)
{
	burn_for(seconds);
}

FRAME static void hold(void)
{
	announce("holding");
	getchar();
	NO_TAIL_CALL;
}

static void reply(int fd, const char *path)
{
	double seconds = strtod(path + strcspn(path, "0123456789"), NULL) / 1000;
	bool streams = strstr(path, "/stream/") == path;
	if (streams)
		say(fd, HEAD);
	if (streams || strstr(path, "/wait/") == path)
		await_backend(seconds);
	else if (strstr(path, "/burn/") == path)
		compute(seconds);
	else if (strcmp(path, "/hold") == 0)
		hold();
	say(fd, streams ? BODY : HEAD BODY);
}

static void *serve_connection(void *fd)
{
	struct connection connection = {.fd = (int)(intptr_t)fd};
	char path[256];
	while (take_request(&connection, path) && strcmp(path, "/drop") != 0)
		reply(connection.fd, path);
	close(connection.fd);
	return NULL;
}

static void serve_with_threads(int listener)
{
	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0;) {
		pthread_t thread;
		pthread_create(&thread, NULL, serve_connection, (void *)(intptr_t)fd); // NOLINT
		pthread_detach(thread);
	}
}

static void serve_in_loop(int listener)
{
	struct pollfd fds[16] = {{.fd = listener, .events = POLLIN}};
	int held = -1;
	for (nfds_t count = 1; poll(fds, count, -1) > 0;) {
		if (fds[0].revents && count < sizeof(fds) / sizeof(*fds))
			fds[count++] = (struct pollfd){accept(listener, NULL, NULL), POLLIN, 0};
		for (nfds_t i = 1; i < count; i++) {
			struct connection connection = {.fd = fds[i].fd};
			char path[256];
			if (!fds[i].revents)
				continue;
			if (!take_request(&connection, path)) {
				close(fds[i].fd);
				fds[i].fd = -1;
			} else if (strcmp(path, "/hold") == 0) {
				held = fds[i].fd;
				announce("holding");
			} else {
				reply(fds[i].fd, path);
				say(held, HEAD BODY);
				held = -1;
			}
		}
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	if (argc != 3 || bind(listener, (void *)&address, size) || listen(listener, 64) ||
	    getsockname(listener, (void *)&address, &size)) {
		fputs("usage: server threads|loop SECONDS\n", stderr);
		return 2;
	}
	setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	alarm(strtoul(argv[2], NULL, 10));
	printf("ready %d\n", ntohs(address.sin_port));
	fflush(stdout);
	(strcmp(argv[1], "loop") == 0 ? serve_in_loop : serve_with_threads)(listener);
	return 1;
}
