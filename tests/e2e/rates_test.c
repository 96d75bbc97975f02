// Every rate must be divided by the time in which its service or host ran, whatever else the range
// holds.
#include "base/clock.h"
#include "store/store.h"
#include "support/await.h"
#include "support/cluster.h"
#include "support/requests.h"

#include <inttypes.h>

// One window of ten seconds with the samples of one process, if it has any.
struct activity {
	unsigned second;
	const char *service, *version, *host, *pid;
	unsigned percent_of_core;
	const char *pool;
	// What the window records. Its samples are of wall time, except with CPU.
	enum {
		CPU,
		ONLY_WALL,
		WALL_BESIDE_CPU
	} events;
};

// Gives the Unix time from which the activities count, which is a whole hour.
static uint64_t send_activities(const struct server *server, const struct activity *activities,
				size_t count)
{
	uint64_t first_s = (clock_unix_ns() / NS_PER_S / 3600 - 2) * 3600;
	struct window *windows = xcalloc(count, sizeof(*windows));
	for (size_t i = 0; i < count; i++) {
		const struct activity *activity = &activities[i];
		struct profile *profile = profile_create(RESOLUTION_NONE);
		profile->start_ns = (first_s + activity->second) * NS_PER_S;
		profile->end_ns = profile->start_ns + 10 * NS_PER_S;
		struct event cpu = {"cpu", UNIT_NANOSECONDS, NS_PER_MS};
		struct event wall = {"wall", UNIT_NANOSECONDS, NS_PER_MS, .weighted = true};
		profile_add_event(profile, activity->events == CPU ? &cpu : &wall);
		if (activity->events == WALL_BESIDE_CPU)
			profile_add_event(profile, &cpu);
		uint32_t labels = profile_set_label(profile, 0, LABEL_SERVICE, activity->service);
		labels = profile_set_label(profile, labels, "version", activity->version);
		labels = profile_set_label(profile, labels, LABEL_HOST, activity->host);
		labels = profile_set_label(profile, labels, LABEL_PID, activity->pid);
		labels = profile_set_label(profile, labels, LABEL_POOL, activity->pool);
		uint32_t frame = profile_add_frame_text(profile, &(struct frame_text){"work"});
		uint64_t samples = activity->percent_of_core * 100ULL;
		if (samples)
			profile_add_sample(profile,
					   (struct sample){0, samples, samples * NS_PER_MS, 0,
							   profile_add_stack(profile, &frame, 1),
							   labels});
		windows[i] = (struct window){{i + 1, 1}, profile};
	}
	cr_assert_eq(server_post_windows(server, windows, count), 200);
	free(windows);
	return first_s;
}

static const struct activity activities[] = {
	// Version 1 is replaced by version 2 and comes back, on two hosts in turn. It has no pids.
	{0, "shop", "1", "a", NULL, 100},
	{10, "shop", "1", "a", NULL, 100},
	{20, "shop", "2", "a", NULL, 200},
	{100, "shop", "1", "b", NULL, 100},
	// This process lives through a window without samples, and a gap that nobody recorded.
	{500, "mail", "7", "c", "42", 30, "smtp"},
	{510, "mail", "7", "c", "42", 0},
	{900, "mail", "7", "c", "42", 60, "imap"},
	// Two hosts whose windows start at different moments.
	{1200, "db", "9", "d", "5", 100},
	{1205, "db", "9", "e", "5", 100},
	{1210, "db", "9", "d", "5", 100},
	{1215, "db", "9", "e", "5", 100},
};

static void expect_true_rates(struct server server, uint64_t first_s)
{
	expect_contains(server_query(&server, "--where service=shop --compare version=1,2").out,
			"version=1: 1.000 cores on 2 hosts, 1.000 each\n"
			"version=2: 2.000 cores on 1 host, 2.000 each\n");
	const char *top = server_query(&server, "--top service --where service!=db").out;
	expect_contains(top, "cpu: 0.843 cores on average over 70 s\n");
	expect_contains(top, "1.250  shop\n");
	expect_contains(top, "0.300  mail\n");
	expect_contains(top, "Each rate covers the time for which its row ran");
	expect_contains(server_query(&server, "--top method --where version=2").out,
			"2.000        2.000  work\n");
	expect_contains(server_query(&server, "--outliers --where service=shop").out,
			"1.333        1.000  a (shop)");
	expect_contains(server_query(&server, "--top pool --where service=mail").out,
			"0.200  imap\n");
	expect_contains(server_query(&server, "--top service --where pool=smtp").out,
			"0.100  mail\n");

	const char *range =
		format("top?from=@%" PRIu64 "&to=@%" PRIu64, first_s + 1200, first_s + 1220);
	cr_expect_str_eq(server_api(&server, range, "/rows/0/rate"), "2");
	cr_expect_str_eq(server_api(&server, "top", "/rows/0/seconds"), "40.000");
	const char *compare = "compare?by=version&before=1&after=2";
	cr_expect_str_eq(server_api(&server, compare, "/before/seconds"), "30.000");
	cr_expect_str_eq(server_api(&server, compare, "/before/host_rate"), "1");
	cr_expect_str_eq(server_api(&server, "labels?where=version=2", "/seconds"), "10.000");
	cr_expect_str_eq(
		server_api(&server, "labels?where=service=shop", "/labels/2/values/1/seconds"),
		"10.000");
	const char *timeline = "timeline?where=service=shop&by=version&step=60";
	cr_expect_str_eq(server_api(&server, timeline, "/running_ms/0"), "30000");
	cr_expect_str_eq(server_api(&server, timeline, "/series/0/running_ms/0"), "20000");
	cr_expect_str_eq(server_api(&server, timeline, "/series/0/running_ms/1"), "10000");
	cr_expect_str_eq(server_api(&server, timeline, "/series/1/running_ms/1"), "0");
	cr_expect_str_eq(server_api(&server, "timeline?step=1", "/running_ms/10"), "10000");
	cr_expect_str_eq(server_api(&server, "timeline?step=10", "/running_ms/120"), "10000");
}

Test(rates, are_true_in_a_folder)
{
	struct server server = server_start("--store fleet");
	expect_true_rates(server, send_activities(&server, activities, ARRAY_SIZE(activities)));
}

static void roll_up(struct test_cluster *cluster)
{
	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(&(struct store_options){test_cluster_url(cluster, 0), true}, &store));
	// The server's own first round of maintenance may be running too, and then this call leaves
	// the work to that round.
	AWAIT(!error_discard(store_maintain(store, clock_unix_ns())) &&
		      atoi(test_cluster_sql(
			      cluster, 0,
			      "SELECT count() FROM smolder.roll_ups WHERE span_s = 3600")),
	      "the hour was never rolled up");
}

Test(rates, are_true_in_clickhouse_before_and_after_a_roll_up)
{
	struct test_cluster cluster = test_cluster_start();
	struct server server = server_start(test_cluster_options(&cluster, 0));
	uint64_t first_s = send_activities(&server, activities, ARRAY_SIZE(activities));
	expect_true_rates(server, first_s);
	roll_up(&cluster);
	expect_true_rates(server, first_s);
}

static const struct activity mixed_events[] = {
	// A recording of wall time follows one of CPU time.
	{0, "shop", "1", "a", "7", 100},
	{10, "shop", "1", "a", "7", 100, .events = ONLY_WALL},
	{700, "shop", "1", "a", "7", 100, .events = ONLY_WALL},
	// Meanwhile an agent records both events, and this process uses no CPU in its second
	// window.
	{0, "mail", "1", "b", "8", 100},
	{10, "mail", "1", "b", "8", 100, .events = WALL_BESIDE_CPU},
};

static void expect_rates_of_recorded_time(struct server server)
{
	const char *top = server_query(&server, "--top service").out;
	expect_contains(top, "cpu: 1.000 cores on average over 20 s\n");
	expect_contains(top, "1.000  shop\n");
	expect_contains(top, "0.500  mail\n");
	expect_contains(server_query(&server, "--top service -e wall").out, "1.000  shop\n");
	cr_expect_str_eq(server_api(&server, "timeline?step=600", "/running_ms/0"), "20000");
	cr_expect_str_eq(server_api(&server, "timeline?step=600", "/running_ms/1"), "0");
	expect_contains(server_query(&server, "--where host=a").out,
			"(10 s, 1.00 cores over 10 s)");
	expect_contains(server_query(&server, "-e wall --where host=a").out,
			"(20 s, 1.00 threads over 20 s)");
	expect_contains(server_query(&server, "-e cpu,wall --by time:10s --where host=a").out,
			"wall by time, in steps of 10 s: usually 1.00 ");
	// One row has 10 s of cpu and 20 s of wall.
	const char *rows = server_query(&server, "-e cpu,wall --by time:1h --where host=a").out;
	expect_contains(rows, "cpu by time, in steps of 1 h: usually 1.00 ");
	expect_contains(rows, "wall by time, in steps of 1 h: usually 1.00 ");
}

Test(rates, leave_out_windows_without_the_event_in_a_folder)
{
	struct server server = server_start("--store fleet");
	send_activities(&server, mixed_events, ARRAY_SIZE(mixed_events));
	expect_rates_of_recorded_time(server);
}

Test(rates, leave_out_windows_without_the_event_in_clickhouse)
{
	struct test_cluster cluster = test_cluster_start();
	struct server server = server_start(test_cluster_options(&cluster, 0));
	send_activities(&server, mixed_events, ARRAY_SIZE(mixed_events));
	expect_rates_of_recorded_time(server);
	roll_up(&cluster);
	expect_rates_of_recorded_time(server);
}
