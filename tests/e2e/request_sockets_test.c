// Tests how --requests pairs reads with writes, on a server whose every step the test decides.
#include "base/clock.h"
#include "base/text.h"
#include "capture/capture.h"
#include "capture/requests/requests.h"
#include "support/await.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/request_rows.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/stat.h>

TestSuite(request_sockets, .init = require_root);

struct site {
	struct child child;
	int port;
	int input_fd; // a byte written here ends /hold
};

static struct site site_start(const char *mode)
{
	cr_assert_eq(mkfifo(temp_path("input"), 0600), 0);
	struct site site = {.input_fd = open(temp_path("input"), O_RDWR | O_CLOEXEC)};
	site.child = child_start("$EXAMPLES/server %s 170 < input", mode);
	child_await(&site.child, "ready");
	site.port = (int)number_after(read_text(site.child.out_path), "ready");
	return site;
}

static int connect_to(const struct site *site)
{
	struct sockaddr_in address = {AF_INET, htons(site->port), {htonl(INADDR_LOOPBACK)}};
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	cr_assert_eq(connect(fd, (void *)&address, sizeof(address)), 0);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return fd;
}

static void say(int fd, const char *text)
{
	cr_assert_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
}

// Reads up to the end of this text, a byte at a time.
static void hear(int fd, const char *end)
{
	char text[256] = "";
	for (size_t size = 0; !strstr(text, end); size++)
		cr_assert(size < sizeof(text) - 1 && read(fd, text + size, 1) == 1, "got %s", text);
}

static void ask(int fd, const char *path)
{
	say(fd, format("GET %s HTTP/1.1\r\nHost: test\r\n\r\n", path));
}

// Returns how long the client has waited.
static uint64_t get(int fd, const char *path)
{
	uint64_t start_ns = clock_monotonic_ns();
	ask(fd, path);
	hear(fd, "ok\n");
	return clock_monotonic_ns() - start_ns;
}

// BPF reports a write only after the client has received it, but before the server closes the
// connection. So this waits for the close.
static void hang_up(int fd)
{
	shutdown(fd, SHUT_WR);
	cr_assert_eq(read(fd, &(char){0}, 1), 0);
	close(fd);
}

static const struct request *row_of(const struct profile *profile, const char *endpoint)
{
	VEC_FOREACH(request, &profile->requests)
		if (text_equals(profile_label(profile, request->labels, LABEL_ENDPOINT), endpoint))
			return request;
	cr_assert_fail("no row for '%s' in:\n%s", endpoint, request_summary(profile));
	return NULL;
}

static uint64_t loss_of(const struct profile *profile, const char *cause)
{
	VEC_FOREACH(loss, &profile->losses)
		if (text_equals(loss->cause, cause))
			return loss->count;
	return 0;
}

static void check_pairing(void)
{
	struct site site = site_start("threads");
	int fd = connect_to(&site);
	get(fd, "/before");
	struct child recorder = request_recorder_start("", site.child.pid);
	get(fd, "/wait/60?secret");
	get(fd, "/burn/60;jsessionid=secret");
	get(fd, "/stream/60");
	say(fd, "POST /upload HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 24\r\n\r\n");
	hear(fd, "Continue\r\n\r\n");
	say(fd, "GET /secret HTTP/1.1\r\n\r\n");
	hear(fd, "ok\n");
	say(fd, "GET /first HTTP/1.1\r\n\r\nGET /wait/30/secret HTTP/1.1\r\n\r\n");
	hear(fd, "ok\n");
	hear(fd, "ok\n");
	ask(fd, "/drop");
	hang_up(fd);
	ask(connect_to(&site), "/hold");
	child_await(&site.child, "holding");
	struct profile *profile = request_recorder_stop(&recorder);

	cr_expect_eq(request_durations(profile, "*").count, 6, "%s", request_summary(profile));
	cr_expect_eq(profile->requests.count, 8);
	cr_expect_neq(run("zgrep -qa secret requests.pb.gz").status, 0);
	const struct request *waits = row_of(profile, "GET /wait/{id}");
	cr_expect_geq(waits->blocked_ns, 59 * NS_PER_MS);
	cr_expect_geq(request_time_in(profile, waits, "await_backend"), 59 * NS_PER_MS);
	const struct request *burns = row_of(profile, "GET /burn/{id}");
	cr_expect_geq(burns->running_ns, 59 * NS_PER_MS);
	cr_expect_gt(request_time_in(profile, burns, "compute"), 0);
	cr_expect_geq(row_of(profile, "GET /stream/{id}")->blocked_ns, 59 * NS_PER_MS);
	cr_expect_eq(row_of(profile, "POST /upload")->flags, 0);
	const struct request *second = row_of(profile, format("HTTP :%d [pipelined]", site.port));
	cr_expect_eq(second->flags, REQUEST_MULTIPLEXED);
	cr_expect_geq(second->duration_ns, 30 * NS_PER_MS);
	cr_expect_eq(row_of(profile, "GET /drop")->flags, REQUEST_UNFINISHED);
	cr_expect_eq(row_of(profile, "GET /hold")->flags, REQUEST_UNFINISHED);
	VEC_FOREACH(request, &profile->requests)
		if (!request->flags)
			cr_expect_eq(request_parts_ns(request), request->duration_ns);
}

Test(request_sockets, each_request_lasts_from_its_first_read_to_its_last_write)
{
	check_pairing();
}

Test(request_sockets, the_hook_for_older_kernels_finds_the_same)
{
	setenv("SMOLDER_SOCKET_HOOK", "sys_exit", true);
	check_pairing();
}

Test(request_sockets, the_programs_for_linux_5_15_find_the_same)
{
	setenv("SMOLDER_SOCKET_HOOK", "sys_exit", true);
	setenv("SMOLDER_KERNEL_LACKS", "loop,sparse_maps", true);
	check_pairing();
}

Test(request_sockets, an_event_loops_overlapping_request_is_flagged)
{
	struct site site = site_start("loop");
	struct child recorder = request_recorder_start("", site.child.pid);
	int held = connect_to(&site), other = connect_to(&site);
	ask(held, "/hold");
	child_await(&site.child, "holding");
	get(other, "/wait/50");
	hear(held, "ok\n");
	hang_up(held);
	struct profile *profile = request_recorder_stop(&recorder);

	const struct request *overlapped = row_of(profile, "GET /hold");
	cr_expect_eq(overlapped->flags, REQUEST_SHARES_THREAD);
	cr_expect_geq(overlapped->duration_ns, 50 * NS_PER_MS);
	cr_expect_eq(request_time_in(profile, overlapped, "await_backend"), 0);
	cr_expect_eq(row_of(profile, "GET /wait/{id}")->flags, 0);
}

// At this interval, hardly any wait is sampled by chance.
Test(request_sockets, a_slow_requests_wait_has_its_stack_at_any_interval)
{
	struct site site = site_start("threads");
	struct child recorder = request_recorder_start("-i 60s", site.child.pid);
	int fd = connect_to(&site);
	for (int i = 1; i <= 200; i++)
		get(fd, i % 40 ? "/wait/1" : "/wait/150");
	hang_up(fd);
	struct profile *profile = request_recorder_stop(&recorder);

	size_t slow = 0;
	VEC_FOREACH(request, &profile->requests) {
		if (request->blocked_ns < 149 * NS_PER_MS)
			continue;
		slow++;
		cr_expect_geq(request_time_in(profile, request, "await_backend"), 149 * NS_PER_MS);
	}
	cr_expect_geq(slow, 5);
}

Test(request_sockets, requests_that_miss_a_full_ring_buffer_are_a_named_loss)
{
	struct site site = site_start("threads");
	setenv("SMOLDER_RING_SIZE", "64k", true);
	struct child recorder = request_recorder_start("", site.child.pid);
	int fd = connect_to(&site);
	kill(recorder.pid, SIGSTOP);
	AWAIT(strstr(read_text(format("/proc/%d/status", recorder.pid)), "(stopped)"), "it runs");
	for (int i = 0; i < 500; i++)
		get(fd, "/");
	hang_up(fd);
	kill(recorder.pid, SIGCONT);
	struct profile *profile = request_recorder_stop(&recorder);

	uint64_t lost = loss_of(profile, LOSS_REQUESTS_MISSED);
	cr_expect_gt(lost, 0);
	VEC_FOREACH(request, &profile->requests)
		cr_expect_not(request->flags & REQUEST_UNFINISHED);
	cr_expect_eq(request_durations(profile, "*").count + lost, 500, "%s",
		     request_summary(profile));
}

static struct capture *capture_requests(struct site *site, const struct capture_policy *policy)
{
	struct capture_options options = {
		.target.pids = {&site->child.pid, 1},
		.requests = true,
		.resolution_ns = RESOLUTION_EXACT,
		.policy = policy,
	};
	struct capture *capture = NULL;
	assert_ok(capture_create(&options, &capture));
	assert_ok(capture_start(capture));
	return capture;
}

Test(request_sockets, a_request_that_spans_windows_counts_once_and_has_samples_in_each)
{
	struct site site = site_start("threads");
	CLEANUP(capture_destroy) struct capture *capture = capture_requests(&site, NULL);
	int fd = connect_to(&site);
	ask(fd, "/hold");
	child_await(&site.child, "holding");
	struct profile *all = profile_create(RESOLUTION_EXACT);
	for (int window = 0; window < 3; window++) {
		assert_ok(capture_run(capture, clock_monotonic_ns() + 100 * NS_PER_MS, -1));
		struct profile *profile = capture_cut(capture);
		cr_expect_eq(profile->requests.count + request_durations(profile, "*").count, 0);
		profile_merge(all, profile);
	}
	say(site.input_fd, "\n");
	hear(fd, "ok\n");
	profile_merge(all, capture_cut(capture));
	hang_up(fd);
	profile_merge(all, capture_finish(capture));

	cr_expect_eq(request_durations(all, "GET /hold").count, 1, "%s", request_summary(all));
	cr_assert_eq(all->requests.count, 1);
	const struct request *request = &all->requests.items[0];
	cr_expect_eq(request->flags, 0);
	cr_expect_geq(request->duration_ns, 300 * NS_PER_MS);
	cr_expect_geq(request_time_in(all, request, "hold"), 0.98 * (double)request->blocked_ns);
}

Test(request_sockets, past_the_limit_all_are_counted_and_the_slowest_is_listed)
{
	struct site site = site_start("threads");
	struct capture_policy policy = interactive_policy;
	policy.listed_requests = 200;
	CLEANUP(capture_destroy) struct capture *capture = capture_requests(&site, &policy);
	int fd = connect_to(&site);
	for (int i = 0; i < 2000; i++)
		get(fd, i == 100 ? "/wait/300" : "/wait/0");
	hang_up(fd);
	struct profile *profile = capture_finish(capture);

	struct histogram durations = request_durations(profile, "GET /wait/{id}");
	cr_expect_eq(durations.count, 2000, "%s", request_summary(profile));
	cr_expect_leq(profile->requests.count, 200);
	cr_expect_eq(profile->requests.count + loss_of(profile, LOSS_REQUESTS), 2000);
	size_t slowest = 0;
	VEC_FOREACH(request, &profile->requests)
		slowest += request->duration_ns == durations.max_ns &&
			   request_time_in(profile, request, "await_backend") >= 299 * NS_PER_MS;
	cr_expect_eq(slowest, 1);
}

Test(request_sockets, top_waits_for_a_slow_request_and_shows_only_that)
{
	struct site site = site_start("threads");
	struct child top = child_start("smolder top --slower-than 1s %d", site.child.pid);
	child_await(&top, "No samples that the view options select.");
	int fd = connect_to(&site);
	get(fd, "/burn/20");
	get(fd, "/wait/1100");
	hang_up(fd);
	child_await(&top, "await_backend");
	struct outcome outcome = child_stop(&top, SIGINT);
	cr_expect_eq(outcome.status, 0, "%s", outcome.err);
	expect_lacks(outcome.out, "compute");
}

static int count_links(const char *options)
{
	struct child sleeper = child_start("sleep 170");
	struct child recorder = recorder_start("%s %d", options, sleeper.pid);
	const char *count =
		run_ok("{ cat /proc/%d/fdinfo/* || :; } | grep -c '^link_type:'", recorder.pid);
	child_stop(&recorder, SIGKILL);
	return (int)strtol(count, NULL, 10);
}

Test(request_sockets, without_the_option_no_program_for_sockets_is_attached)
{
	setenv("SMOLDER_SOCKET_HOOK", "sys_exit", true);
	// The three extra links are for system calls, for sockets that close, and for the holders
	// of locks.
	cr_expect_eq(count_links("-e wall --requests"), count_links("-e wall") + 3);
}
