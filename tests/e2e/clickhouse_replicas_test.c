// Tests the ClickHouse store on two shards of two replicas, with ZooKeeper.
#include "http/client.h"
#include "push/wire.h"
#include "support/await.h"
#include "support/cluster.h"
#include "support/server.h"
#include "support/windows.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>

#define HOUR_NS (3600 * NS_PER_S)
#define HOSTS 4 // the first two are on different shards
#define MAX_WINDOWS 100000

// The URL names all nodes, so that the store opens whichever node is down.
static const char *url_of_all(const struct test_cluster *cluster)
{
	return format("clickhouse://127.0.0.1,127.0.0.2,127.0.0.3:%u/smolder", cluster->port);
}

static void await_full_health(const struct test_cluster *cluster)
{
	const char *troubles = "SELECT count() FROM system.replicas WHERE is_readonly OR "
			       "is_session_expired OR absolute_delay > 1";
	for (size_t node = 0; node < 2 * TEST_SHARDS; node++)
		AWAIT(!atoi(test_cluster_sql(cluster, node, troubles)) || (sleep_ms(300), false),
		      "node %zu never caught up", node);
}

// Does what an agent does: it sends each window until that is acknowledged, and then the next.
struct host {
	uint64_t origin;
	struct url url;
	uint64_t first_ns;
	atomic_uint acknowledged;
	atomic_bool stop;
	pthread_t thread;
};

// The window's one sample says which window it is. The times cycle through two past hours, so that
// nearly every window arrives after its roll-up.
static void encode_window(const struct host *host, unsigned number, struct byte_vec *body)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = host->first_ns + number * 170 * NS_PER_S % (2 * HOUR_NS);
	profile->end_ns = profile->start_ns + WINDOW_NS;
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, 1});
	CLEANUP(free) char *name = xasprintf("%" PRIu64, (host->origin - 1) * MAX_WINDOWS + number);
	uint32_t frame = profile_add_frame_text(profile, &(struct frame_text){name});
	profile_add_sample(profile,
			   (struct sample){0, 1, 1, 0, profile_add_stack(profile, &frame, 1)});
	wire_encode(&(struct window){{host->origin, number + 1}, profile}, 1, body);
}

static void *push_windows(void *context)
{
	struct host *host = context;
	CLEANUP(client_destroy) struct client *client = NULL;
	struct error *err = client_create(&host->url, &(struct credentials){0}, &client);
	while (!err && !host->stop && host->acknowledged < MAX_WINDOWS) {
		CLEANUP(vec_free) struct byte_vec body = {0};
		encode_window(host, host->acknowledged, &body);
		struct client_request request = {WIRE_PATH,  "application/vnd.smolder.windows",
						 NULL,	     body.items,
						 body.count, 60 * NS_PER_S,
						 4096};
		CLEANUP(client_reply_clear) struct client_reply reply = {0};
		if (!error_discard(client_send(client, &request, &reply)) && reply.status == 200)
			host->acknowledged++;
		else
			sleep_ms(300);
	}
	return err;
}

struct fleet {
	struct test_cluster cluster;
	struct server server;
	struct host hosts[HOSTS];
	struct store *other; // a second server, which rolls up and is asked
	atomic_bool stop;
};

static void *keep_rolling_up(void *context)
{
	struct fleet *fleet = context;
	// This server's clock runs fast, so that no bucket has to wait for its next roll-up.
	for (uint64_t lead_ns = 0; !fleet->stop; lead_ns += HOUR_NS) {
		error_discard(store_maintain(fleet->other, clock_unix_ns() + lead_ns));
		sleep_ms(3000);
	}
	return NULL;
}

// No window may count twice, and no acknowledged window may be missing unless the answer warns of
// that. Returns whether the answer had no such warning.
static bool expect_each_once(struct fleet *fleet)
{
	unsigned acknowledged[HOSTS];
	for (size_t i = 0; i < HOSTS; i++)
		acknowledged[i] = fleet->hosts[i].acknowledged;
	CLEANUP(profile_destroy) struct profile *all = NULL;
	assert_ok(store_query(fleet->other, &(struct store_query){0}, &all));
	bool has_caveat = all->warnings.count && store_is_caveat(all->warnings.items[0]);
	unsigned found[HOSTS] = {0};
	VEC_FOREACH(sample, &all->samples) {
		struct stack stack = profile_stack(all, sample->stack);
		const char *name = profile_frame_text(all, stack.frames[0]).name;
		// While a batch is still on its way, a replica may get its samples before their
		// names.
		if (name[0] == '[')
			continue;
		cr_assert(sample->count == 1 && sample->weight == 1, "window %s counts twice",
			  name);
		unsigned id = atoi(name);
		found[id / MAX_WINDOWS] += id % MAX_WINDOWS < acknowledged[id / MAX_WINDOWS];
	}
	for (size_t i = 0; i < HOSTS && !has_caveat; i++)
		cr_assert_eq(found[i], acknowledged[i], "host %zu has %u of its %u windows", i,
			     found[i], acknowledged[i]);
	return !has_caveat;
}

static void await_progress(const struct fleet *fleet)
{
	unsigned before[HOSTS];
	for (size_t i = 0; i < HOSTS; i++)
		before[i] = fleet->hosts[i].acknowledged;
	// This waits for two windows, because the first may have been stored before this call.
	for (size_t i = 0; i < HOSTS; i++)
		AWAIT(fleet->hosts[i].acknowledged >= before[i] + 2, "host %zu cannot write", i);
}

// No outgoing connection uses this address, so no connection can take the port while the server is
// down.
static void start_server(struct fleet *fleet)
{
	fleet->server = server_start(format(
		"--store %s --cluster " TEST_CLUSTER " --listen %s", url_of_all(&fleet->cluster),
		fleet->server.url ? fleet->server.url + strlen("http://") : "127.0.0.5:0"));
}

enum {
	VICTIM_SERVER = TEST_ZOOKEEPER + 1,
	VICTIM_COUNT
};

static void kill_and_revive(struct fleet *fleet, size_t victim, uint64_t *seed)
{
	sleep_ms(random_below(seed, 1500));
	child_stop(victim == VICTIM_SERVER ? &fleet->server.child : &fleet->cluster.nodes[victim],
		   SIGKILL);
	expect_each_once(fleet);
	if (victim < TEST_ZOOKEEPER) {
		await_progress(fleet);
		expect_each_once(fleet);
	}
	if (victim == VICTIM_SERVER)
		start_server(fleet);
	else
		test_cluster_revive(&fleet->cluster, victim);
	expect_each_once(fleet);
	await_progress(fleet);
	await_full_health(&fleet->cluster);
}

Test(clickhouse_replicas, killing_any_one_part_loses_no_window_and_doubles_none)
{
	static struct fleet fleet;
	fleet.cluster = test_cluster_start_replicated();
	start_server(&fleet);
	assert_ok(store_open(&(struct store_options){url_of_all(&fleet.cluster), true},
			     &fleet.other));
	for (size_t i = 0; i < HOSTS; i++) {
		struct host *host = &fleet.hosts[i];
		host->origin = i + 1;
		host->first_ns = (clock_unix_ns() / HOUR_NS - 4) * HOUR_NS;
		assert_ok(url_parse(fleet.server.url, &host->url));
		cr_assert_eq(pthread_create(&host->thread, NULL, push_windows, host), 0);
	}
	pthread_t roller;
	cr_assert_eq(pthread_create(&roller, NULL, keep_rolling_up, &fleet), 0);
	await_progress(&fleet);

	static const size_t victims[] = {VICTIM_SERVER, 0, TEST_ZOOKEEPER, 3, 1, 2};
	uint64_t seed = 19;
	for (size_t i = 0; i < (accepting() ? 24 : 3); i++)
		kill_and_revive(&fleet,
				i < ARRAY_SIZE(victims) ? victims[i]
							: random_below(&seed, VICTIM_COUNT),
				&seed);

	void *err;
	fleet.stop = true;
	pthread_join(roller, &err);
	for (size_t i = 0; i < HOSTS; i++)
		fleet.hosts[i].stop = true;
	for (size_t i = 0; i < HOSTS; i++) {
		pthread_join(fleet.hosts[i].thread, &err);
		assert_ok(err);
	}
	AWAIT(expect_each_once(&fleet), "the answer never became whole");
	AWAIT(!error_discard(store_maintain(fleet.other, clock_unix_ns() + 1000 * HOUR_NS)),
	      "the roll-ups never succeeded");
	for (size_t shard = 0; shard < TEST_SHARDS; shard++) {
		const char *rolled = "SELECT count() FROM smolder.rolled_samples";
		cr_expect_gt(atoi(test_cluster_sql(&fleet.cluster, shard, rolled)), 0);
	}
	// The second replicas hold everything by themselves.
	await_full_health(&fleet.cluster);
	for (size_t shard = 0; shard < TEST_SHARDS; shard++)
		child_stop(&fleet.cluster.nodes[shard], SIGKILL);
	cr_expect(expect_each_once(&fleet));
}

static const char *collapse(const char *url)
{
	return run_ok("smolder query --store %s --to -1d --by host -o collapsed", url);
}

// Debian's release has no SYSTEM DROP REPLICA, so this does the same in ZooKeeper.
static void replace_first_replica(struct test_cluster *cluster, struct store *store)
{
	const char *commands = test_cluster_sql(cluster, 2,
						"SELECT concat('deleteall ', zookeeper_path, "
						"'/replicas/127.0.0.1') FROM system.replicas");
	run_ok("rm -r clickhouse/node-1/data; java -cp /usr/share/java/zookeeper.jar "
	       "org.apache.zookeeper.ZooKeeperMain -server 127.0.0.1:$(cut -d' ' -f7 "
	       "clickhouse/ports) <%s",
	       temp_file(commands));
	test_cluster_revive(cluster, 0);
	error_discard(store_maintain(store, clock_unix_ns()));
	assert_ok(store_maintain(store, clock_unix_ns()));
	await_full_health(cluster);
}

Test(clickhouse_replicas, tables_of_version_1_become_replicated_with_their_rows)
{
	const char *stored = "web-1;main;parse 3\nweb-1;main;render 4\n";
	struct test_cluster cluster = test_cluster_start();
	test_cluster_load(&cluster, 0, "clickhouse-v1.sql");
	test_cluster_add_replicas(&cluster);
	const char *url = url_of_all(&cluster);
	struct store_options options = {url, true, TEST_CLUSTER};
	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(&options, &store));
	cr_expect_str_eq(collapse(url), stored);
	cr_expect_str_eq(
		test_cluster_sql(&cluster, 0,
				 "SELECT name FROM system.tables WHERE database = 'smolder' AND "
				 "engine LIKE 'Replacing%' ORDER BY name"),
		"layouts\nversions\n");
	assert_ok(store_maintain(store, clock_unix_ns()));
	cr_expect_str_eq(collapse(url), stored);

	// A window is on both replicas as soon as it is acknowledged.
	uint64_t seed = 1;
	CLEANUP(profile_destroy)
	struct profile *window = window_random(&seed, clock_unix_ns() / NS_PER_S * NS_PER_S);
	assert_ok(store_write(store, &(struct window){{1, 1}, window}, 1));
	child_stop(&cluster.nodes[0], SIGKILL);
	CLEANUP(profile_destroy) struct profile *all = profile_create(NS_PER_S);
	windows_remember(all, window);
	expect_answer(store, all, &(struct store_query){window->start_ns, .all_labels = true});
	cr_expect_str_eq(collapse(url), stored);

	// A server also starts while a replica is down. Only a whole shard stops the queries.
	store_close(TAKE(store));
	assert_ok(store_open(&options, &store));
	if (accepting())
		replace_first_replica(&cluster, store);
	child_stop(&cluster.nodes[2], SIGKILL);
	if (accepting()) {
		cr_expect_str_eq(collapse(url), stored);
		child_stop(&cluster.nodes[0], SIGKILL);
	}
	expect_contains(run("smolder query --store %s", url).err, "no replica of shard 1 answers");
}

Test(clickhouse_replicas, a_replica_that_lags_is_passed_over_or_named)
{
	struct test_cluster cluster = test_cluster_start_replicated();
	CLEANUP(store_close) struct store *store = NULL;
	assert_ok(store_open(&(struct store_options){url_of_all(&cluster), true, TEST_CLUSTER},
			     &store));
	// This is what the first replica finds when it comes back: rows that only the second has.
	test_cluster_sql(&cluster, 0, "SYSTEM STOP FETCHES");
	test_cluster_sql(&cluster, 2,
			 "INSERT INTO smolder.windows (day, start_ns, window_id, end_ns) "
			 "VALUES ('2024-10-04', 1728000000000000000, 1, 1728000010000000000)");
	AWAIT(atoi(test_cluster_sql(&cluster, 0,
				    "SELECT sum(inserts_in_queue) FROM system.replicas")),
	      "the replica never learnt of the rows");
	struct store_extent extent;
	assert_ok(store_extent(store, &extent));
	cr_expect_eq(extent.start_ns, 1728000000 * NS_PER_S);

	child_stop(&cluster.nodes[2], SIGKILL);
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	assert_ok(store_query(store, &(struct store_query){0}, &answer));
	cr_assert_eq(answer->warnings.count, 1);
	cr_expect_str_eq(
		answer->warnings.items[0],
		"this answer may lack windows of shard 1: 127.0.0.1 has not yet copied all rows "
		"from another replica");
}
