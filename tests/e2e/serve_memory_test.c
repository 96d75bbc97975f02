// The memory of `smolder serve` stays within its limits, whatever its clients do at once.
#include "base/clock.h"
#include "push/wire.h"
#include "support/await.h"
#include "support/requests.h"
#include "support/windows.h"

#include <arpa/inet.h>
#include <poll.h>

#define STATED_LIMIT_MIB 512

static void expect_peak_within_limit(const struct server *server)
{
#ifdef __SANITIZE_ADDRESS__
	cr_skip_test("the peak of memory under ASan is not the product's");
#endif
	if (getenv("PRODUCT_DIR"))
		cr_skip_test("the peak of memory under TSan is not the product's");
	const char *status = run_ok("grep VmHWM /proc/%d/status", server->child.pid);
	cr_expect_lt(atol(status + strlen("VmHWM:")) / 1024, STATED_LIMIT_MIB, "%s", status);
}

// Stops early if the server closes the connection.
static void send_all(int fd, const void *data, size_t size)
{
	for (ssize_t sent; size && (sent = send(fd, data, size, MSG_NOSIGNAL)) > 0; size -= sent)
		data = (const char *)data + sent;
}

static int start_request(const struct server *server, const char *line, const char *header)
{
	uint16_t port = strtol(strrchr(server->url, ':') + 1, NULL, 10);
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	cr_assert_eq(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	const char *text = format("%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", line, header);
	send_all(fd, text, strlen(text));
	return fd;
}

static int start_upload(const struct server *server, size_t length)
{
	return start_request(server, "POST " WIRE_PATH, format("Content-Length: %zu\r\n", length));
}

// Reads only the status of the reply.
static int read_status(int fd)
{
	char text[sizeof("HTTP/1.1 200")] = "";
	cr_assert_eq(recv(fd, text, sizeof(text) - 1, MSG_WAITALL), sizeof(text) - 1);
	return atoi(text + strlen("HTTP/1.1"));
}

static void await_metric(const struct server *server, const char *line)
{
	AWAIT(strstr(run_ok(CURL "%s/metrics", server->url), line), "the metrics never had %s",
	      line);
}

Test(serve_memory, unfinished_uploads_are_bounded_and_do_not_shut_out_small_ones)
{
	struct server server = server_start("--store fleet");
	const size_t size = 15 << 20;
	CLEANUP(free) char *zeros = xcalloc(size, 1);
	int uploads[100];
	for (size_t i = 0; i < ARRAY_SIZE(uploads); i++) {
		bool is_chunked = i % 4 == 3;
		uploads[i] = is_chunked ? start_request(&server, "POST " WIRE_PATH,
							"Transfer-Encoding: chunked\r\n\r\nf00000")
					: start_upload(&server, size);
		send_all(uploads[i], zeros, size - 1);
	}
	uint64_t seed = 1;
	struct window window = {{1, 1}, window_random(&seed, clock_unix_ns())};
	cr_expect_eq(server_post_windows(&server, &window, 1), 200);

	// The headers alone are enough for a refusal. More are sent in case the first have timed
	// out.
	struct pollfd more[8];
	for (size_t i = 0; i < ARRAY_SIZE(more); i++)
		more[i] = (struct pollfd){start_upload(&server, size), POLLIN};
	cr_assert_gt(poll(more, ARRAY_SIZE(more), -1), 0);
	for (size_t i = 0; i < ARRAY_SIZE(more); i++) {
		if (more[i].revents)
			cr_expect_eq(read_status(more[i].fd), 503);
		close(more[i].fd);
	}

	for (size_t i = 0; i < ARRAY_SIZE(uploads); i++)
		close(uploads[i]);
	await_metric(&server, "\nsmolder_http_request_bytes 0\n");
	cr_expect_eq(server_post_bytes(&server, zeros, size), 400,
		     "it has room again, and reads it");
	expect_peak_within_limit(&server);
}

// Its stacks differ only near their leaves, so it is far larger in memory than in a store.
static struct window window_of_deep_stacks(size_t stacks, size_t depth)
{
	struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = clock_unix_ns();
	profile->end_ns = profile->start_ns + WINDOW_NS;
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, NS_PER_MS});
	uint32_t methods[100];
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		methods[i] = profile_add_frame_text(
			profile, &(struct frame_text){format("method%094zu", i)});
	CLEANUP(free) uint32_t *frames = xcalloc(depth, sizeof(*frames));
	for (size_t stack = 0; stack < stacks; stack++) {
		for (size_t level = depth, rest = stack; level--; rest /= ARRAY_SIZE(methods))
			frames[level] = methods[rest % ARRAY_SIZE(methods)];
		profile_add_sample(profile,
				   (struct sample){0, 1, NS_PER_MS, 0,
						   profile_add_stack(profile, frames, depth)});
	}
	return (struct window){{1, 1}, profile};
}

Test(serve_memory, replies_that_nobody_reads_are_bounded)
{
	struct server server = server_start("--store fleet");
	struct window window = window_of_deep_stacks(4000, 200);
	cr_assert_eq(server_post_windows(&server, &window, 1), 200);
	// Each reply is 80 MB.
	int queries[8];
	size_t answered = 0;
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++) {
		queries[i] = start_request(&server, "GET /api/v1/profile?format=collapsed", "");
		int status = read_status(queries[i]);
		cr_expect(status == 200 || status == 503, "%d", status);
		answered += status == 200;
	}
	cr_expect_gt(answered, 0);
	cr_expect_str_eq(run_ok(CURL "%s/healthz", server.url), "ok\n");
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		close(queries[i]);
	await_metric(&server, "\nsmolder_http_reply_bytes 0\n");
	expect_peak_within_limit(&server);
}

Test(serve_memory, a_query_that_is_too_large_to_run_beside_others_is_still_answered)
{
	struct server server = server_start("--store fleet");
	struct window window = window_of_deep_stacks(6000, 1000);
	cr_assert_eq(server_post_windows(&server, &window, 1), 200);
	int queries[3];
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		queries[i] = start_request(&server, "GET /api/v1/top?by=method", "");
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		cr_expect_eq(read_status(queries[i]), 200);
	expect_peak_within_limit(&server);
}

Test(serve_memory, a_graph_that_would_not_fit_is_refused_before_it_is_built)
{
	struct server server = server_start("--store fleet");
	struct window window = window_of_deep_stacks(13000, 1000);
	cr_assert_eq(server_post_windows(&server, &window, 1), 200);
	// Reversed, these stacks share nothing, and make 13 million nodes.
	expect_contains(server_api(&server, "profile?format=svg&reverse", "/error"),
			"would take more than");
	expect_peak_within_limit(&server);
}
