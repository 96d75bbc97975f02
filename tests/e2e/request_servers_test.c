// Tests what --requests finds in Tomcat and Jetty, against their client's count and their access
// logs.
#include "base/clock.h"
#include "base/text.h"
#include "support/checkout.h"
#include "support/folded.h"
#include "support/request_rows.h"

TestSuite(request_servers, .init = require_root);

struct recorded {
	struct checkout checkout;
	struct served served;
	struct profile *profile;
};

static struct recorded record(const struct jdk *jdk, const char *arguments, size_t requests)
{
	struct recorded got = {checkout_start(jdk, arguments)};
	// An access log's clock stops a little after the last write. On a busy machine, a server of
	// ordinary priority often waits for a CPU just then.
	checkout_prefer(&got.checkout, 0);
	struct child recorder = request_recorder_start("", got.checkout.child.pid);
	got.served = checkout_load(&got.checkout, requests);
	got.profile = request_recorder_stop(&recorder);
	cr_log_info("%s", request_summary(got.profile));
	cr_assert_eq(request_durations(got.profile, "*").count, requests, "%s",
		     request_summary(got.profile));
	cr_assert_eq(got.profile->requests.count, requests);
	return got;
}

static void expect_endpoints(struct recorded got)
{
	cr_expect_eq(request_durations(got.profile, "GET /orders/{id}").count,
		     got.served.count / 5 * 4, "%s", request_summary(got.profile));
	cr_expect_eq(request_durations(got.profile, "GET /catalog").count, got.served.count / 5);
	cr_expect_neq(run("zgrep -qa secret requests.pb.gz").status, 0);
}

static void expect_percentiles(struct recorded got)
{
	struct histogram durations = request_durations(got.profile, "*");
	const double percents[] = {50, 99};
	for (size_t i = 0; i < ARRAY_SIZE(percents); i++) {
		double logged_ms = served_percentile_ms(got.served, percents[i]);
		double found_ms = (double)histogram_percentile(&durations, percents[i]) / NS_PER_MS;
		cr_log_info("p%g: %.2f ms, and %.2f ms in the log", percents[i], found_ms,
			    logged_ms);
		expect_near(found_ms, logged_ms, MAX(0.05 * logged_ms, 2));
	}
}

// The fault holds a request up for 200 ms in this frame.
static void expect_slow_in(struct recorded got, const char *frame)
{
	size_t explained = 0;
	VEC_FOREACH(request, &got.profile->requests) {
		uint64_t there_ns = request_time_in(got.profile, request, frame);
		explained += there_ns > 150 * NS_PER_MS && request->blocked_ns > 150 * NS_PER_MS;
	}
	cr_expect_geq(explained, 1);
}

static void expect_no_idle_time_in_requests(struct recorded got)
{
	VEC_FOREACH(sample, &got.profile->samples)
		if (profile_label(got.profile, sample->labels, LABEL_IDLE))
			cr_assert_null(profile_label(got.profile, sample->labels, LABEL_ENDPOINT));
}

static void check_plain_http(const struct jdk *jdk, const char *server)
{
	// The fault strikes eight of 750 requests, so p99 is one of those. With seven, it would be
	// the request that the machine disturbed most, perhaps just after its last write.
	struct recorded got = record(jdk, format("%s --fault=backend", server), 750);
	cr_expect_geq(served_percentile_ms(got.served, 99), 200);
	expect_endpoints(got);
	expect_percentiles(got);
	request_expect_parts_to_add_up(got.profile, 0);
	expect_slow_in(got, "Checkout.queryShard");
	expect_no_idle_time_in_requests(got);
}

Test(request_servers, tomcats_requests_match_its_client_and_its_log)
{
	check_plain_http(jdk_default(), "tomcat");
}

Test(request_servers, jettys_requests_match_its_client_and_its_log)
{
	check_plain_http(jdk_default(), "jetty");
}

// Tomcat closes a connection after 100 requests, so there are handshakes all the time.
static void check_tls(const char *server)
{
	struct recorded got = record(jdk_default(), format("%s --tls", server), 450);
	const char *named = format("TLS :%d On*", got.checkout.port);
	cr_expect_eq(request_durations(got.profile, named).count, got.served.count, "%s",
		     request_summary(got.profile));
	// The thread that ends a handshake can read the first request of the connection with it.
	request_expect_parts_to_add_up(got.profile, 8);
}

Test(request_servers, tomcats_tls_handshakes_are_no_requests)
{
	check_tls("tomcat");
}

Test(request_servers, jettys_tls_handshakes_are_no_requests)
{
	check_tls("jetty");
}

Test(request_servers, an_asynchronous_servlets_requests_leave_their_threads)
{
	struct recorded got = record(jdk_default(), "tomcat --async", 200);
	expect_endpoints(got);
	// Tomcat's pool writes the reply, so now and then the thread that read the request also
	// writes its reply.
	cr_expect_gt(request_rows_with(got.profile, REQUEST_LEFT_THREAD), got.served.count / 2);
	expect_no_idle_time_in_requests(got);
}

Test(request_servers, a_request_on_a_virtual_thread_gets_the_stack_where_it_parks)
{
	struct recorded got = record(jdk_require(21), "tomcat --fault=pool", 900);
	expect_endpoints(got);
	cr_expect_eq(request_rows_with(got.profile, REQUEST_VIRTUAL), got.served.count);
	cr_expect_eq(request_rows_with(got.profile, REQUEST_SHARES_THREAD), 0);
	expect_slow_in(got, "Checkout.borrowConnection");
}

// The requests come one after another, so that each read is followed by its own reply.
Test(request_servers, http2_is_flagged_on_tomcat)
{
	struct checkout checkout = checkout_start(jdk_default(), "tomcat --http2");
	struct child recorder = request_recorder_start("", checkout.child.pid);
	for (int i = 0; i < 5; i++)
		cr_assert_str_eq(run_ok(CURL "--http2-prior-knowledge -fo /dev/null "
					     "-w '%%{http_version}' %s/orders/%d",
					checkout.url, i),
				 "2");
	struct profile *profile = request_recorder_stop(&recorder);
	cr_expect_geq(request_durations(profile, format("HTTP/2 :%d", checkout.port)).count, 5,
		      "%s", request_summary(profile));
	cr_expect_eq(request_rows_with(profile, REQUEST_MULTIPLEXED), profile->requests.count);
}

// The encrypted preface and the first request look like HTTP/1 if the server is quicker to read
// them than the client is to acknowledge its settings. From then on, every request is flagged.
Test(request_servers, http2_is_flagged_under_tls)
{
	struct checkout checkout = checkout_start(jdk_default(), "tomcat --http2 --tls");
	struct child recorder = request_recorder_start("", checkout.child.pid);
	cr_assert_str_eq(run_ok(CURL "--insecure --http2 -fo /dev/null "
				     "-w '%%{http_version}:%%{num_connects} ' '%s/orders/[1-6]'",
				checkout.url),
			 "2:1 2:0 2:0 2:0 2:0 2:0 ");
	struct profile *profile = request_recorder_stop(&recorder);
	uint64_t flagged = request_durations(profile, format("HTTP/2 :%d", checkout.port)).count;
	cr_expect_geq(flagged, 5, "%s", request_summary(profile));
	cr_expect_eq(request_rows_with(profile, REQUEST_MULTIPLEXED), flagged);
	cr_expect_leq(profile->requests.count, flagged + 2, "%s", request_summary(profile));
}
