// Tests queries about requests against a folder, a server and ClickHouse. The test makes up the
// windows, so the answers are known.
#include "store/kept_requests.h"

#include "base/text.h"
#include "profile/model/relabel.h"
#include "push/wire.h"
#include "support/cluster.h"
#include "support/mock.h"
#include "support/requests.h"
#include "support/traffic.h"
#include "support/window_details.h"

#define FOLDER "fleet --roll-up-after 9000d"
#define WINDOWS 6
#define FAST_REQUESTS 200
#define CART "java/lang/Thread.run;shop/Cart.total"
#define STOCK "java/lang/Thread.run;shop/Stock.ask;read"

// The trace ids of a request that met a pause, of one without a sample, and of one that is not
// kept.
#define PAUSED "0000000000000000000000000000000a"
#define UNSAMPLED "0000000000000000000000000000000b"
#define DROPPED "0000000000000000000000000000000c"

static uint32_t set_host(void *host, struct profile *profile, uint32_t labels)
{
	labels = profile_set_label(profile, labels, LABEL_SERVICE, "shop");
	return profile_set_label(profile, labels, LABEL_HOST, host);
}

// As in a recording, only the samples get the tenant.
static void add(struct profile *window, struct traffic_request request, const char *trace_id,
		const char *tenant)
{
	size_t first = window->samples.count;
	struct request *row = traffic_add(window, request);
	struct request_id id = request_id_format(row->start_ns);
	row->context = profile_set_label(window, 0, LABEL_REQUEST, id.text);
	row->context = profile_set_label(window, row->context, LABEL_TRACE_ID,
					 trace_id ?: format("%s%s", id.text, id.text));
	for (size_t i = first; i < window->samples.count; i++)
		window->samples.items[i].context =
			profile_set_label(window, row->context, "tenant", tenant);
}

// In each window one request waits 200 ms for the database. The fifth has a full GC of 900 ms too.
// The hosts take turns.
static struct window make_window(uint64_t index)
{
	struct profile *window = traffic_create();
	window->start_ns += index * WINDOW_NS;
	window->end_ns = window->start_ns + WINDOW_NS;
	for (int i = 0; i < FAST_REQUESTS; i++)
		add(window,
		    (struct traffic_request){"GET /cart", 10 * i,
					     .steps = {{CART, "running", i == 7 ? 1 : 2}}},
		    i == 7 ? DROPPED : NULL, "small");
	add(window,
	    (struct traffic_request){"GET /cart", 3000,
				     .steps = {{STOCK, "net", 200, "peer=db:5432"}}},
	    NULL, "acme");
	if (index == 4) {
		add(window,
		    (struct traffic_request){"GET /cart", 5000,
					     .steps = {{CART, "safepoint", 900}}},
		    PAUSED, NULL);
		traffic_pause(window, 5000, 900, 1, "G1CollectFull", NULL);
		traffic_pause(window, 8000, 5, 1, "ThreadDump", NULL);
		add(window,
		    (struct traffic_request){"GET /ping", 7000, .steps = {{NULL, "running", 30}}},
		    UNSAMPLED, NULL);
	}
	profile_relabel(window, set_host, index % 2 ? "web-2" : "web-1");
	window_keep_requests(window, (struct kept_limits){2, 64, 256});
	return (struct window){{1 + index % 2, 1 + index}, window};
}

static struct server serve_windows(const char *location)
{
	struct server server = server_start(format("--store %s --retention 36500d", location));
	CLEANUP(windows_clear) struct window_vec windows = {0};
	for (uint64_t index = 0; index < WINDOWS; index++)
		VEC_PUSH(&windows, make_window(index));
	cr_assert_eq(server_post_windows(&server, windows.items, windows.count), 200);
	return server;
}

static struct outcome ask(const char *store, const char *options)
{
	return run("env TZ=UTC smolder query --store %s %s", store, options);
}

static void check_one_request(const char *store)
{
	const char *paused = ask(store, "--where trace_id=" PAUSED).out;
	expect_contains(paused, "900 ms  GET /cart  at 14:05:45.000");
	expect_contains(paused, "G1CollectFull");
	expect_lacks(paused, "ThreadDump");
	expect_contains(ask(store, "--where trace_id=" UNSAMPLED).out, "30 ms  GET /ping");
	expect_contains(ask(store, "-o svg --where trace_id=" UNSAMPLED).err, "was kept, but");
	struct outcome dropped = ask(store, "--where trace_id=" DROPPED);
	cr_expect_eq(dropped.status, 1);
	expect_contains(dropped.err, "no request with trace_id=" DROPPED " was kept");
}

static void check_report(const char *store)
{
	const char *report = ask(store, "-e wall").out;
	expect_contains(report, "Cause: waiting for db:5432 in ");
	expect_contains(report, "\n1,208 requests, 7 slow");
	expect_contains(report, "none lost");
	expect_contains(ask(store, "-e wall --where host=web-2").out, "\n603 requests, 3 slow");
	cr_expect_eq(ask(store, "-e wall -f saved.pb.gz").status, 0);
	expect_contains(run_ok("smolder convert saved.pb.gz"), "\n1,208 requests, 7 slow");

	struct outcome tenant = ask(store, "-e wall --where tenant=acme");
	expect_contains(tenant.out, "\n6 requests, none slow");
	expect_contains(tenant.err, "only the few requests that were kept whole have the label");
	expect_contains(ask(store, "--where tenant=nobody").err,
			"no 'wall' sample has those labels");

	const char *times = ask(store, "--by time").out;
	expect_contains(times, "Worst: 14:05:40\n");
	expect_contains(times, "paused for 905 ms, longest for G1CollectFull");
}

static void check_slower_than(const char *store)
{
	struct outcome slow = ask(store, "--slower-than 100ms -o collapsed --peers");
	cr_expect_str_eq(slow.out, CART " 900000000\n" STOCK ";[peer db:5432] 1200000000\n");
	cr_expect_str_empty(slow.err);
	// If only the kept requests were counted, the p99 would be the longest request.
	expect_contains(ask(store, "--slower-than p99 -o collapsed").out, STOCK " 1200000000\n");
	cr_expect_str_eq(ask(store, "--slower-than 100ms --where tenant=acme -o collapsed").out,
			 STOCK " 1200000000\n");
	expect_contains(ask(store, "--slower-than 1500us -o collapsed").err,
			"about 1,202 requests were slower than 1500us");

	// 1.2 s in a minute are 0.02 threads.
	expect_contains(ask(store, "--slower-than 100ms --top method").out, " 57.1%        0.020 ");
	expect_contains(ask(store, "--slower-than 100ms --top tenant").out, "0.020  acme\n");
	expect_contains(ask(store, "--where tenant=acme --top service").out, "0.020  shop\n");
	expect_contains(ask(store, "--slower-than 100ms --compare host=web-2,web-1").out,
			"Cart.total");
	expect_contains(ask(store, "--slower-than 100ms --outliers").out, "web-1 (shop)");
	expect_contains(ask(store, "--slower-than 1h --top host").err, "slower than 1h");
}

static void check_all(const char *store)
{
	check_one_request(store);
	check_report(store);
	check_slower_than(store);
}

Test(kept_requests, a_folder_and_its_server_answer_alike)
{
	struct server server = serve_windows(FOLDER);
	check_all("fleet");
	check_all(server.url);
	expect_contains(ask("fleet", "--ttsp").err, "a store does not keep");
}

Test(kept_requests, so_does_clickhouse)
{
	struct test_cluster cluster = test_cluster_start();
	const char *url = test_cluster_url(&cluster, 0);
	serve_windows(format("%s --cluster " TEST_CLUSTER, url));
	check_all(url);
}

static const char *get(const struct server *server, const char *route)
{
	return run_ok(CURL "-w ' %%{http_code}' '%s/api/v1/%s'", server->url, route);
}

Test(kept_requests, the_api_takes_slower_than_and_by_time)
{
	struct server server = serve_windows(FOLDER);
	expect_contains(get(&server, "profile"), "\n1,208 requests, 7 slow");
	expect_contains(get(&server, "profile?where=trace_id=" PAUSED), "G1CollectFull");
	expect_contains(get(&server, "profile?where=trace_id=" DROPPED), " 404");
	cr_expect_str_eq(get(&server, "profile?slower-than=500ms&format=collapsed"),
			 CART " 900000000\n 200");
	expect_contains(get(&server, "profile?by=time:20s"), "in steps of 20 s");
	expect_contains(get(&server, "profile?by=time&format=svg"), " 400");
	expect_contains(get(&server, "top?by=time"), " 400");
	expect_contains(get(&server, "top?slower-than=soon"), " 400");
	cr_expect_str_eq(server_api(&server, "timeline?slower-than=100ms", "/series/0/weights/4"),
			 "1100000000");
	cr_expect_str_eq(server_api(&server, "top?slower-than=100ms&by=peer", "/rows/0/name"),
			 "db:5432");
	expect_contains(server_api(&server, "labels?slower-than=1500us", "/warnings/0"),
			"kept whole");
}

Test(kept_requests, a_server_that_is_too_old_for_requests_gets_every_sample)
{
	struct server server = serve_windows(FOLDER);
	cr_assert_eq(ask(server.url, "-f saved.pb.gz").status, 0);
	struct mock old = mock_start();
	struct child push =
		child_start("smolder convert saved.pb.gz --push http://%s", old.authority);
	CLEANUP(windows_clear) struct window_vec got = {0};
	for (int attempt = 0; attempt < 2; attempt++) {
		struct mock_request request;
		cr_assert(mock_next(&old, &push, &request));
		assert_ok(wire_decode(request.body.items, request.body.count, &got));
		mock_reply(&request, attempt ? 200 : 501, "", "{\"stored\": 1}");
	}
	struct outcome outcome = child_wait(&push);
	cr_expect_eq(outcome.status, 0);
	expect_contains(outcome.err, "upgrade the server");
	cr_expect(got.items[0].profile->requests.count && !got.items[1].profile->requests.count);
	struct store_query sums = {.all_labels = true};
	cr_expect_str_eq(details_expected(&(struct window_vec){got.items + 1, 1}, &sums),
			 details_expected(&(struct window_vec){got.items, 1}, &sums));
}
