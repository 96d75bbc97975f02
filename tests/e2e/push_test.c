// Tests agents that push to receivers that hang, and to a fleet in which every part gets killed.
#include "base/clock.h"
#include "push/wire.h"
#include "store/outbox.h"
#include "support/agent.h"
#include "support/cluster.h"
#include "support/folded.h"
#include "support/mock.h"
#include "support/server.h"
#include "support/windows.h"

#include <signal.h>

#define AGENTS 2

static const char *series_of(const char *name, const char *url)
{
	return format("push_%s{receiver=\"%s\"}", name, url);
}

static void await_drained(const struct agent *agent, const char *url)
{
	for (uint64_t deadline_ns = clock_monotonic_ns() + 180 * NS_PER_S;
	     agent_metric(agent, series_of("waiting_windows", url)) > 0; sleep_ms(100))
		cr_assert_lt(clock_monotonic_ns(), deadline_ns, "%s",
			     read_text(agent->child.err_path));
}

Test(push, a_receiver_that_never_reads_delays_nothing_and_later_gets_every_window_in_order)
{
	struct mock deaf = mock_start();
	struct server server = server_start("--store fleet");
	const char *url = format("http://%s", deaf.authority);
	struct agent agent = agent_start("--push %s --push-token-file %s --push %s", url,
					 temp_file("sesame"), server.url);
	agent_await_metric(&agent, series_of("sent_windows_total", server.url), 10);
	cr_expect_geq(agent_metric(&agent, series_of("waiting_windows", url)), 10);
	cr_expect_eq(agent_metric(&agent, series_of("sent_windows_total", url)), 0);

	// Some other service at that address might answer 200, which must not count as an
	// acknowledgement.
	struct mock_request request;
	cr_assert(mock_next(&deaf, &agent.child, &request));
	mock_reply(&request, 200, "", "<html>");
	for (uint64_t next = 1; next <= 12;) {
		cr_assert(mock_next(&deaf, &agent.child, &request));
		CLEANUP(windows_clear) struct window_vec windows = {0};
		assert_ok(wire_decode(request.body.items, request.body.count, &windows));
		VEC_FOREACH(window, &windows)
			cr_assert_eq(window->id.sequence, next++);
		mock_reply(&request, 200, "", "{\"stored\": 1}");
	}
	const char *log = agent_stop(&agent);
	expect_contains(log, "windows wait in the store");
	expect_contains(log, "works again");
	expect_lacks(log, "sesame");
}

Test(push, windows_that_are_dropped_or_refused_are_counted)
{
	struct mock deaf = mock_start(), strict = mock_start();
	const char *deaf_url = format("http://%s", deaf.authority),
		   *strict_url = format("http://%s", strict.authority);
	struct agent agent =
		agent_start("--retention 2s --push %s --push %s", deaf_url, strict_url);
	do {
		struct mock_request request;
		cr_assert(mock_next(&strict, &agent.child, &request));
		mock_reply(&request, 422, "", "no thanks");
	} while (agent_metric(&agent, series_of("refused_windows_total", strict_url)) < 2);
	agent_await_metric(&agent, series_of("dropped_windows_total", deaf_url), 1);
	expect_contains(agent_stop(&agent), "a window is lost to it: HTTP 422: no thanks");
}

Test(push, a_damaged_window_is_counted_and_holds_back_no_other)
{
	struct server server = server_start("--store fleet");
	struct store *store;
	assert_ok(store_open(&(struct store_options){temp_path("store"), true}, &store));
	assert_ok(outbox_set_receivers(store, &(struct string_vec){&server.url, 1}));
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	windows_write_random(store, &(uint64_t){1}, clock_unix_ns() - 5 * WINDOW_NS, 4, all);
	store_close(store);
	run_ok("sqlite3 store/smolder.db 'UPDATE windows SET tallies = substr(tallies, 1, 20) "
	       "WHERE id = 2'");

	struct agent agent = agent_start("-e cpu --push %s", server.url);
	agent_await_metric(&agent, series_of("sent_windows_total", server.url), 4);
	cr_expect_eq(agent_metric(&agent, series_of("dropped_windows_total", server.url)), 1);
	expect_contains(agent_stop(&agent), "a window is lost to it: window 2 of");
	expect_contains(run_ok("sqlite3 fleet/smolder.db 'SELECT first, last FROM received'"),
			"1|1\n3|");
}

struct fleet {
	struct test_cluster cluster;
	struct server server;
	struct agent agents[AGENTS];
};

static void start_agent(struct fleet *fleet, size_t i, const char *window)
{
	fleet->agents[i] = agent_start(
		"--store store-%zu --label host=host-%zu -e cpu,wall -F 99 --window %s --push %s",
		i, i, window, fleet->server.url);
}

// A server that comes back writes through the other shard, as another one would.
static void kill_and_revive(struct fleet *fleet, size_t victim, uint64_t *seed)
{
	sleep_ms(random_below(seed, 1500));
	unsigned down_ms = random_below(seed, 500);
	if (victim < 2) {
		child_stop(&fleet->cluster.nodes[victim], SIGKILL);
		cr_expect_eq(run("smolder query --store %s", fleet->server.url).status, 1);
		sleep_ms(down_ms);
		test_cluster_revive(&fleet->cluster, victim);
	} else if (victim == 2) {
		child_stop(&fleet->server.child, SIGKILL);
		sleep_ms(down_ms);
		fleet->server = server_start(
			format("%s --listen %s",
			       test_cluster_options(&fleet->cluster, random_below(seed, 2)),
			       fleet->server.url + strlen("http://")));
	} else {
		child_stop(&fleet->agents[victim - 3].child, SIGKILL);
		start_agent(fleet, victim - 3, "200ms");
	}
}

static struct store *open_store(const char *location)
{
	struct store *store;
	assert_ok(store_open(&(struct store_options){location}, &store));
	return store;
}

// With long windows, the agent sends what is left and seldom adds a new window.
static struct store *finish_agent(struct fleet *fleet, size_t i)
{
	child_stop(&fleet->agents[i].child, SIGKILL);
	for (;;) {
		start_agent(fleet, i, "10m");
		await_drained(&fleet->agents[i], fleet->server.url);
		child_stop(&fleet->agents[i].child, SIGKILL);
		CLEANUP(store_close)
		struct store *store = open_store(temp_path(format("store-%zu", i)));
		struct outbox_status status;
		assert_ok(outbox_status(store, fleet->server.url, &status));
		if (!status.waiting)
			return TAKE(store);
	}
}

static const char *sums_of(struct store *store, const char *host)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct store_query query = {.where = {(const char *[]){format("host=%s", host)}, 1},
				    .resolution_ns = 1,
				    .all_labels = true};
	assert_ok(store_query(store, &query, &profile));
	return strchr(describe_profile(profile), '\n');
}

Test(push, the_fleet_equals_the_agents_stores_after_every_part_was_killed)
{
	struct fleet fleet = {test_cluster_start()};
	// No outgoing connection uses this address, so no connection can take the port while the
	// server is down.
	fleet.server = server_start(
		format("%s --listen 127.0.0.3:0", test_cluster_options(&fleet.cluster, 0)));
	sandbox_start("nice $EXAMPLES/burn 900");
	for (size_t i = 0; i < AGENTS; i++)
		start_agent(&fleet, i, "200ms");
	uint64_t seed = 8;
	const size_t parts = 3 + AGENTS, kills = accepting() ? 60 : parts + 3;
	for (size_t i = 0; i < kills; i++)
		kill_and_revive(&fleet, i < parts ? i : random_below(&seed, parts), &seed);

	CLEANUP(store_close) struct store *all = open_store(fleet.server.url);
	uint64_t total = 0;
	for (size_t i = 0; i < AGENTS; i++) {
		CLEANUP(store_close) struct store *own = finish_agent(&fleet, i);
		const char *host = format("host-%zu", i), *expected = sums_of(own, host);
		expect_contains(expected, "price");
		cr_expect(!strcmp(sums_of(all, host), expected), "the samples of %s differ", host);
		total += folded_sum(
			run_ok("smolder query --store store-%zu --total -o collapsed", i), "*");
	}
	cr_expect_eq(folded_sum(run_ok("smolder query --store %s --total -o collapsed",
				       fleet.server.url),
				"*"),
		     total);
}
