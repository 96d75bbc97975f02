#include "http/server.h"

#include "base/clock.h"
#include "support/child.h"

#include <arpa/inet.h>
#include <poll.h>

static struct error *echo(UNUSED void *context, const struct http_request *request,
			  struct http_reply *reply)
{
	fprintf(reply->body, "%zu bytes", request->body.count);
	VEC_FOREACH(parameter, &request->parameters) {
		if (!strcmp(parameter->name, "fail"))
			return error_hint(error_usage("%s", parameter->value), "do not");
		fprintf(reply->body, ", %s is %s", parameter->name, parameter->value);
	}
	return NULL;
}

static const struct http_route routes[] = {
	{"/read", echo},
	{"/write", echo, HTTP_WRITE, 100},
	{"/open", echo, HTTP_PUBLIC},
	{0},
};

static struct http_server *start(struct http_options options)
{
	struct http_server *server = NULL;
	options.listen = "127.0.0.1:0";
	assert_ok(http_server_create(&options, &server));
	http_server_add(server, routes, NULL);
	assert_ok(http_server_start(server));
	return server;
}

static void expect_reply(const struct http_server *server, const char *path, const char *options,
			 const char *part)
{
	expect_contains(
		run(CURL "-w ' %%{http_code}' '%s%s' %s", http_server_url(server), path, options)
			.out,
		part);
}

#define SERVER(...) \
	CLEANUP(http_server_destroy) \
	struct http_server *server = start((struct http_options){__VA_ARGS__})

Test(http, parameters_are_decoded_and_errors_are_json)
{
	SERVER(0);
	expect_reply(server, "/read?a=b%26c=d&e&a=2", "", "0 bytes, a is b&c=d, e is , a is 2 200");
	expect_reply(server, "/read?a=1&fail=%22", "",
		     "{\"error\": \"\\\"\", \"hint\": \"do not\"}\n 400");
	expect_reply(server, "/nothing", "", " 404");
	expect_reply(server, "/read", "-X DELETE", " 405");
}

Test(http, a_foreign_host_is_refused)
{
	SERVER(.allowed_hosts = {(const char *[]){"proxy.example"}, 1});
	expect_reply(server, "/open", "-H 'Host: other.example'", "--allow-host NAME\"}\n 403");
	expect_reply(server, "/read", "-H 'Host: localhost.other.example:80'", " 403");
	expect_reply(server, "/read", "-H 'Host: 192.0.2.1'", " 403");
	expect_reply(server, "/read", "-H 'Host: LOCALHOST:1'", " 200");
	expect_reply(server, "/read", "-H 'Host: [::1]:1'", " 200");
	expect_reply(server, "/read", "-H 'Host: proxy.example'", " 200");
	expect_reply(server, "/write", "-d a -H 'Origin: http://other.example'", " 403");
}

Test(http, each_kind_of_access_has_its_token)
{
	SERVER(.read_token_file = temp_file("\xef\xbb\xbfreader\r\n"),
	       .write_token_file = temp_file("writer"));
	expect_reply(server, "/open", "", " 200");
	expect_reply(server, "/read", "", " 401");
	expect_reply(server, "/read", "--oauth2-bearer reader", " 200");
	expect_reply(server, "/read", "-u anyone:reader", " 200");
	expect_reply(server, "/read", "--oauth2-bearer readerreader", " 401");
	expect_reply(server, "/read", "--oauth2-bearer writer", " 401");
	expect_reply(server, "/write", "-d abc --oauth2-bearer reader", " 401");
	expect_reply(server, "/write", "-d abc --oauth2-bearer writer", "3 bytes 200");

	struct http_options blank = {"127.0.0.1:0", .read_token_file = temp_file("\n")};
	struct http_server *none = NULL;
	expect_error(http_server_create(&blank, &none), "does not hold one token");
}

Test(http, requests_are_limited_in_size)
{
	SERVER(0);
	expect_reply(server, "/write", "-d $(printf %0100d)", "100 bytes 200");
	expect_reply(server, "/write", "-d $(printf %0101d)", " 413");
	expect_reply(server, "/write", "-d $(printf %0101d) -H Transfer-Encoding:chunked", " 000");
	expect_reply(server, format("/read?%040000d", 0), "", " 414");
	expect_reply(server, "/read", "-H A:$(printf %040000d)", " 431");
}

Test(http, a_request_that_trickles_is_cut_off)
{
	SERVER(.patience_ns = 300 * NS_PER_MS);
	uint16_t port = strtol(strrchr(http_server_url(server), ':') + 1, NULL, 10);
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
	CLEANUP(close) int fd = socket(AF_INET, SOCK_STREAM, 0);
	cr_assert_eq(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	send(fd, "GET /", 5, MSG_NOSIGNAL);
	for (int sent = 0; !poll(&(struct pollfd){fd, POLLIN}, 1, 20); sent++) {
		cr_assert_lt(sent, 3000);
		send(fd, "a", 1, MSG_NOSIGNAL);
	}
	cr_expect_leq(recv(fd, &(char){0}, 1, 0), 0);
}
