// Stores average levels over time and add them over processes, and the agent records them.
#include "base/clock.h"
#include "support/agent.h"
#include "support/await.h"
#include "support/cluster.h"
#include "support/folded.h"
#include "support/jdk.h"
#include "support/requests.h"
#include "support/sketch.h"

#include <inttypes.h>
#include <signal.h>

#define MIB (1 << 20)

// One process, in windows of one length. It holds 1,000 objects for each MiB.
static const struct stay {
	const char *labels;
	unsigned from_s, to_s, window_s, mib;
} stays[] = {
	{"service=shop,host=a,pid=1,version=1", 0, 60, 10, 100},
	{"service=shop,host=a,pid=1,version=1", 60, 120, 10, 300},
	{"service=shop,host=b,pid=1,version=1", 0, 120, 30, 400},
	{"service=shop,host=c,pid=1,version=2", 0, 120, 10, 500},
	{"service=mail,host=c,pid=2", 60, 120, 10, 80},
	// After a time in which nothing was recorded, a terabyte for ten minutes.
	{"service=db,host=d,pid=3", 1200, 1800, 600, 1 << 20},
};

// Gives the Unix time from which the stays count, which is a whole hour.
static uint64_t send_stays(const struct server *server)
{
	uint64_t first_s = (clock_unix_ns() / NS_PER_S / 3600 - 2) * 3600;
	for (size_t i = 0; i < ARRAY_SIZE(stays); i++) {
		const struct stay *stay = &stays[i];
		CLEANUP(vec_free) struct window_vec windows = {0};
		for (unsigned at_s = stay->from_s; at_s < stay->to_s; at_s += stay->window_s) {
			struct profile *profile = SKETCH(
				{"malloc;malloc in use", stay->mib * 1024ULL, stay->labels, "rss"},
				{"Order_[c]", stay->mib * 1024ULL, stay->labels, "heap",
				 .objects = stay->mib * 1000ULL},
				{"work", 100ULL * stay->window_s, stay->labels});
			profile->start_ns = (first_s + at_s) * NS_PER_S;
			profile->end_ns = profile->start_ns + stay->window_s * NS_PER_S;
			VEC_PUSH(&windows, {{i + 1, at_s + 1}, profile});
		}
		cr_assert_eq(server_post_windows(server, windows.items, windows.count), 200);
	}
	return first_s;
}

static void expect_averages(const struct server *server, uint64_t first_s)
{
	const char *range = format("--from @%" PRIu64 " --to @%" PRIu64, first_s, first_s + 120);
	// 200 + 400 + 500, and 80 for half of the time.
	cr_expect_eq(
		folded_sum(server_query(server, format("-e rss -o collapsed %s", range)).out, "*"),
		1140ULL * MIB);
	expect_contains(server_query(server, "-e rss --where service=mail").out,
			"rss: 80 MiB on average\n");
	expect_contains(server_query(server, "-e rss --where service=db").out,
			"rss: 1 TiB on average\n");
	server_query(server, "-e cpu,heap --where host=a -f both.pb.gz");
	const char *text = run_ok("smolder convert both.pb.gz");
	expect_contains(text, "cpu: 12,000 samples");
	expect_contains(text, "heap: 200 MiB in 200,000 objects on average\n");

	text = server_query(server, format("-e rss --top service %s", range)).out;
	expect_contains(text, "  96.5%     1.07 GiB  shop\n   3.5%       80 MiB  mail\n");
	text = server_query(server, "-e rss --where service=shop --compare version=1,2").out;
	expect_contains(text, "version=1: 600 MiB on 2 hosts, 300 MiB each\n");
	expect_contains(text, "+200 MiB  malloc in use\n");
	text = server_query(server, format("-e rss --by time:1m %s", range)).out;
	expect_contains(text, "1000 MiB           -  ");
	expect_contains(text, "1.25 GiB    +280 MiB  ################  +280 MiB malloc in use\n");

	const char *timeline = "timeline?event=rss&where=host=a&step=60";
	cr_expect_str_eq(server_api(server, timeline, "/level"), "true");
	cr_expect_str_eq(server_api(server, timeline, "/total"), format("%d", 200 * MIB));
	cr_expect_str_eq(server_api(server, timeline, "/series/0/weights/0"),
			 format("%d", 100 * MIB));
	cr_expect_str_eq(server_api(server, timeline, "/series/0/weights/1"),
			 format("%d", 300 * MIB));
}

Test(stored_levels, are_averaged_in_a_folder_before_and_after_a_roll_up)
{
	struct server server = server_start("--store fleet --roll-up-after 30d");
	uint64_t first_s = send_stays(&server);
	expect_averages(&server, first_s);
	child_stop(&server.child, SIGTERM);
	server = server_start("--store fleet --roll-up-after 1h");
	AWAIT(atoi(run_ok("sqlite3 fleet/smolder.db 'SELECT count(*) FROM windows'")) == 3,
	      "the windows were not rolled up");
	expect_averages(&server, first_s);
}

Test(stored_levels, are_averaged_in_clickhouse)
{
	struct test_cluster cluster = test_cluster_start();
	struct server server = server_start(test_cluster_options(&cluster, 0));
	expect_averages(&server, send_stays(&server));
}

static struct child start_leaks(const char *fault)
{
	run_ok("mkfifo steps");
	struct child java =
		sandbox_start("%s/bin/java -Xmx128m -cp $EXAMPLES/java Leaks %s 32 <>steps",
			      jdk_default()->home, fault);
	child_await(&java, "ready");
	run_ok("echo >steps");
	child_await(&java, "leaked");
	return java;
}

// The level of the latest windows.
static char *latest(const char *store, const char *event)
{
	return run("smolder query --store %s -e %s -o collapsed --from -1s", store, event).out;
}

Test(stored_levels, the_agent_records_rss_of_jvms_and_pushes_it)
{
	struct server server = server_start("--store fleet");
	struct agent agent = agent_start("--push %s", server.url);
	sandbox_start("sleep 60");
	start_leaks("direct");
	const char *stores[] = {"store", server.url};
	for (size_t i = 0; i < ARRAY_SIZE(stores); i++)
		AWAIT(labs((long)folded_sum(latest(stores[i], "rss"), "direct buffers") -
			   32 * MIB) < MIB,
		      "no direct buffers in %s:\n%s", stores[i], latest(stores[i], "rss"));
	const char *labels = run_ok("smolder query --store store -e rss --labels");
	expect_contains(labels, "100.0%  service=Leaks\n");
	expect_contains(labels, "memory_kind=direct buffers\n");
	expect_lacks(labels, "state=");
	expect_lacks(agent_stop(&agent), "cannot record");
	expect_contains(run("smolder query --store store -e heap").err, "'heap'");
}

Test(stored_levels, the_agent_records_heap_when_asked_and_needs_no_other_event)
{
	struct agent agent = agent_start("-e heap@200ms");
	start_leaks("map");
	AWAIT(folded_sum(latest("store", "heap"), "byte[]") > 32 * MIB, "%s",
	      latest("store", "heap"));
	const char *folded = latest("store", "heap");
	cr_expect_lt(folded_sum(folded, "byte[]"), 36 * MIB, "%s", folded);
	cr_expect_gt(folded_sum(folded, "[other classes]"), 0, "%s", folded);
	agent_stop(&agent);
	struct outcome refused = run(AGENT_COMMAND " -e retained %d", getpid());
	cr_expect_eq(refused.status, 2);
	expect_contains(refused.err, "smolder memory PID");
}
