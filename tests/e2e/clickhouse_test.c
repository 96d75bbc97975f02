// Tests the ClickHouse store on two real shards, beyond the suite that all stores share.
#include "store/clickhouse/shard.h"
#include "store/damage.h"
#include "support/cluster.h"
#include "support/server.h"
#include "support/store_suite.h"
#include "support/window_details.h"

#include <pthread.h>
#include <signal.h>

#define DAY_NS (86400 * NS_PER_S)
#define MIDNIGHT_NS (20000 * DAY_NS)
#define FIRST_NS (MIDNIGHT_NS - 50 * NS_PER_S)
#define HOSTS 8
#define ROUNDS 10

static struct store *open_store(struct store_options options)
{
	struct store *store;
	assert_ok(store_open(&options, &store));
	return store;
}

static struct store *open_writer(const char *location, const char *cluster)
{
	return open_store((struct store_options){location, true, cluster, .retention_ns = DAY_NS});
}

static const char *new_sharded_store(void)
{
	struct test_cluster cluster = test_cluster_start();
	store_close(open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER));
	return test_cluster_url(&cluster, 0);
}

STORE_SUITE(clickhouse_store, new_sharded_store())

// The windows span a midnight, and so two partitions.
static struct window_vec make_windows(void)
{
	uint64_t seed = 8;
	struct window_vec windows = {0};
	for (uint64_t round = 0; round < ROUNDS; round++)
		for (uint64_t host = 1; host <= HOSTS; host++)
			VEC_PUSH(&windows, random_window(&seed, (struct window_id){host, round + 1},
							 FIRST_NS + round * 10 * NS_PER_S + host));
	return windows;
}

static struct store *fill(struct store *store)
{
	struct window_vec windows = make_windows();
	assert_ok(store_write(store, windows.items, windows.count));
	return store;
}

static struct store *reference_store(void)
{
	return fill(open_store((struct store_options){temp_path("reference"), true}));
}

static const char *ask(struct store *store, struct store_query query)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	assert_ok(store_query(store, &query, &profile));
	return describe_profile(profile);
}

static const char *everything(struct store *store)
{
	return ask(store, (struct store_query){.all_labels = true, .resolution_ns = NS_PER_S});
}

static struct store_query random_query(uint64_t *seed)
{
	static const char *const conditions[] = {"service=shop",
						 "service!=cart",
						 ("service=" AWKWARD_NAME),
						 "service=",
						 "service=~^(cart|a.b)",
						 "pid=3",
						 "pid=~[1-4]$",
						 "idle!=",
						 "idle=~x|^$",
						 "nothing=~x",
						 "it's!=x"};
	static const char *const events[] = {NULL, NULL, "cpu", "wall", "it's"};
	static const char *const keys[] = {LABEL_HOST, LABEL_SERVICE, LABEL_PID, "it's"};
	struct store_query query = {.event = events[random_below(seed, ARRAY_SIZE(events))]};
	if (random_below(seed, 2))
		query.from_ns = FIRST_NS + random_below(seed, 7) * 10 * NS_PER_S +
				random_below(seed, HOSTS);
	if (random_below(seed, 2))
		query.to_ns = MIDNIGHT_NS + random_below(seed, 5) * 10 * NS_PER_S +
			      random_below(seed, HOSTS);
	for (size_t left = random_below(seed, 3); left; left--)
		VEC_PUSH(&query.where, conditions[random_below(seed, ARRAY_SIZE(conditions))]);
	for (size_t left = random_below(seed, 3); left; left--)
		VEC_PUSH(&query.labels, keys[random_below(seed, ARRAY_SIZE(keys))]);
	query.resolution_ns = random_below(seed, 3) * 15 * NS_PER_S;
	query.without_stacks = !random_below(seed, 3);
	query.all_labels = !random_below(seed, 4);
	return query;
}

static void expect_equal_answers(struct store *store, struct store *reference)
{
	cr_assert_str_eq(everything(store), everything(reference));
	expect_contains(everything(store), "Cart.m0");
	uint64_t seed = 80;
	for (int i = 0; i < (accepting() ? 300 : 20); i++) {
		struct store_query query = random_query(&seed);
		cr_assert_str_eq(ask(store, query), ask(reference, query), "query %d differs", i);
	}
	struct store_extent extent, expected;
	assert_ok(store_extent(store, &extent));
	assert_ok(store_extent(reference, &expected));
	cr_expect(extent.start_ns == expected.start_ns && extent.end_ns == expected.end_ns &&
		  extent.bytes);
}

static void expect_retention_to_drop_a_day(struct store *store, struct store *reference)
{
	assert_ok(store_maintain(store, MIDNIGHT_NS + DAY_NS - 1));
	cr_expect_str_eq(everything(store), everything(reference));
	assert_ok(store_maintain(store, MIDNIGHT_NS + DAY_NS));
	cr_expect_str_eq(ask(store, (struct store_query){0}),
			 ask(reference, (struct store_query){MIDNIGHT_NS}));
	struct store_extent extent;
	assert_ok(store_extent(store, &extent));
	cr_expect(extent.start_ns >= MIDNIGHT_NS && extent.start_ns <= MIDNIGHT_NS + HOSTS);
}

static int count_rows(const struct test_cluster *cluster, size_t shard, const char *rows)
{
	return atoi(
		test_cluster_sql(cluster, shard, format("SELECT count() FROM smolder.%s", rows)));
}

// The second writer stands for another server, which meets the same windows through the other
// shard.
Test(clickhouse, answers_as_sqlite_does_though_every_window_came_twice)
{
	struct test_cluster cluster = test_cluster_start();
	struct store *first = open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER);
	for (size_t shard = 0; shard < 2; shard++)
		test_cluster_sql(&cluster, shard, "SYSTEM STOP MERGES");
	fill(first);
	fill(open_writer(test_cluster_url(&cluster, 1), TEST_CLUSTER));
	cr_assert(count_rows(&cluster, 0, "windows") && count_rows(&cluster, 1, "windows"));
	cr_assert_eq(count_rows(&cluster, 0, "windows_all"), 2 * HOSTS * ROUNDS);

	struct store *reader = open_store((struct store_options){test_cluster_url(&cluster, 1)});
	expect_equal_answers(reader, reference_store());
}

Test(clickhouse, the_api_of_a_server_answers_as_its_store_does)
{
	store_close(fill(open_store((struct store_options){temp_path("served"), true})));
	struct server server =
		server_start("--store served --retention 36500d --roll-up-after 9000d");
	expect_equal_answers(open_store((struct store_options){server.url}), reference_store());
}

// Partitions of a whole month stay until its last day has expired.
Test(clickhouse, retention_drops_whole_days_from_every_table)
{
	struct test_cluster cluster = test_cluster_start();
	expect_retention_to_drop_a_day(
		fill(open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER)), reference_store());
	for (size_t shard = 0; shard < 2; shard++)
		cr_expect_str_eq(
			test_cluster_sql(
				&cluster, shard,
				"SELECT DISTINCT max_date FROM system.parts WHERE active AND "
				"table NOT IN ('layouts', 'versions', 'horizons') AND partition_id "
				"NOT LIKE '%01'"),
			"2024-10-04\n");
}

static const char *time_of_round(uint64_t after_midnight)
{
	return format("%s", damage_format_time(MIDNIGHT_NS + after_midnight * WINDOW_NS).text);
}

// ClickHouse detaches a part that it finds broken. Here that is all of one table's second day.
static void expect_damage_to_cost_only_its_day(const char *table)
{
	struct test_cluster cluster = test_cluster_start();
	struct store *store = fill(open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER));
	struct store *reference = reference_store();
	for (size_t shard = 0; shard < 2; shard++)
		test_cluster_sql(
			&cluster, shard,
			format("ALTER TABLE smolder.%s DROP PARTITION ID '20241004'", table));
	struct store_query first_day = {.to_ns = MIDNIGHT_NS, .all_labels = true};
	cr_expect_str_eq(ask(store, first_day), ask(reference, first_day));

	// A query that also spanned the first day would find many of the lost rows there.
	struct store_query second_day = {MIDNIGHT_NS, .all_labels = true};
	CLEANUP(profile_destroy) struct profile *damaged = NULL, *truth = NULL;
	assert_ok(store_query(store, &second_day, &damaged));
	assert_ok(store_query(reference, &second_day, &truth));
	cr_assert_gt(damaged->warnings.count, 0);
	cr_expect_str_eq(damaged->warnings.items[0],
			 format("%d windows are damaged and incomplete: %s, %s, %s, %s, %s",
				HOSTS * ROUNDS / 2, time_of_round(0), time_of_round(1),
				time_of_round(2), time_of_round(3), time_of_round(4)));
	// Samples that have lost only their names still count.
	struct store_query totals = {.without_stacks = true, .all_labels = true};
	cr_expect_str_eq(windows_describe(damaged, &totals),
			 strcmp(table, "series") == 0 ? "" : windows_describe(truth, &totals));
}

Test(clickhouse, lost_frames_cost_only_their_names)
{
	expect_damage_to_cost_only_its_day("frames");
}

Test(clickhouse, lost_stacks_cost_only_their_names)
{
	expect_damage_to_cost_only_its_day("stacks");
}

Test(clickhouse, lost_series_cost_only_their_samples)
{
	expect_damage_to_cost_only_its_day("series");
}

Test(clickhouse, a_damaged_header_is_reported_and_costs_no_sample)
{
	struct test_cluster cluster = test_cluster_start();
	struct store *store = fill(open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER));
	struct store_query query = {.all_labels = true};
	CLEANUP(profile_destroy) struct profile *before = NULL, *after = NULL;
	assert_ok(store_query(store, &query, &before));
	test_cluster_sql(&cluster, 0,
			 "INSERT INTO smolder.windows (day, start_ns, window_id, end_ns, header) "
			 "SELECT day, start_ns, window_id, end_ns, substring(header, 1, 3) "
			 "FROM smolder.windows LIMIT 1");
	assert_ok(store_query(store, &query, &after));
	expect_contains(after->warnings.items[0], "1 window is damaged");
	cr_expect_str_eq(windows_describe(after, &query), windows_describe(before, &query));
}

Test(clickhouse, a_day_that_is_too_large_to_drop_names_the_setting)
{
	run_ok("mkdir -p clickhouse/node-1/config.d; echo '<yandex><max_partition_size_to_drop>1"
	       "</max_partition_size_to_drop></yandex>' >clickhouse/node-1/config.d/limit.xml");
	struct test_cluster cluster = test_cluster_start();
	CLEANUP(store_close)
	struct store *store = fill(open_writer(test_cluster_url(&cluster, 0), NULL));
	expect_error(store_maintain(store, clock_unix_ns()), "set max_partition_size_to_drop");
}

static const char *url_of_login(const struct test_cluster *cluster, const char *user)
{
	return format("clickhouse://%s:@127.0.0.1:%u/smolder", user, cluster->port);
}

// Both logins have join_use_nulls=1. The writer does not wait for asynchronous inserts, where the
// release has those, and the reader may change no setting.
Test(clickhouse, the_profile_of_a_login_changes_no_answer)
{
	struct test_cluster cluster = test_cluster_start();
	struct store *writer = fill(open_writer(url_of_login(&cluster, "hasty"), TEST_CLUSTER));
	struct store *reference = reference_store();
	cr_expect_str_eq(everything(writer), everything(reference));
	assert_ok(store_maintain(writer, MIDNIGHT_NS + DAY_NS / 2));
	const char *url = url_of_login(&cluster, "reader");
	expect_equal_answers(open_store((struct store_options){url}), reference);
	cr_expect_str_eq(run_ok("smolder query --store %s --top service", url),
			 run_ok("smolder query --store reference --top service"));

	struct window_vec windows = make_windows();
	expect_error(store_write(open_writer(url, NULL), windows.items, 1),
		     "needs a login that may");
}

// Without the setting, a query can hold the ids of only some 8,000 stacks.
Test(clickhouse, a_read_only_login_gets_the_names_of_many_stacks)
{
	enum {
		STACKS = 20000
	};
	struct test_cluster cluster = test_cluster_start();
	uint64_t seed = 1;
	struct window window = random_window(&seed, (struct window_id){1, 1}, FIRST_NS);
	for (unsigned i = 0; i < STACKS; i++) {
		uint32_t frame = profile_add_frame_text(window.profile,
							&(struct frame_text){format("m%u;", i)});
		profile_add_sample(
			window.profile,
			(struct sample){0, 1, 1, 0, profile_add_stack(window.profile, &frame, 1)});
	}
	struct store *writer = open_writer(test_cluster_url(&cluster, 0), NULL);
	assert_ok(store_write(writer, &window, 1));
	const char *answer =
		everything(open_store((struct store_options){url_of_login(&cluster, "reader")}));
	cr_expect(strcmp(answer, everything(writer)) == 0);
	expect_contains(answer, " m19999;");
}

Test(clickhouse, one_batch_may_span_more_than_a_hundred_days)
{
	struct test_cluster cluster = test_cluster_start();
	struct store *store = open_writer(test_cluster_url(&cluster, 0), NULL);
	CLEANUP(windows_clear) struct window_vec windows = {0};
	for (uint64_t day = 1, seed = 1; day <= 101; day++)
		VEC_PUSH(&windows,
			 random_window(&seed, (struct window_id){1, day}, FIRST_NS - day * DAY_NS));
	assert_ok(store_write(store, windows.items, windows.count));
	cr_expect_eq(count_rows(&cluster, 0, "windows"), 101);
}

Test(clickhouse, too_many_parts_come_with_a_remedy)
{
	run_ok("mkdir -p clickhouse/node-1/config.d; echo "
	       "'<yandex><merge_tree><parts_to_delay_insert>2"
	       "</parts_to_delay_insert><parts_to_throw_insert>2</parts_to_throw_insert></"
	       "merge_tree>"
	       "</yandex>' >clickhouse/node-1/config.d/limit.xml");
	struct test_cluster cluster = test_cluster_start();
	struct store *store = open_writer(test_cluster_url(&cluster, 0), NULL);
	test_cluster_sql(&cluster, 0, "SYSTEM STOP MERGES");
	struct window_vec windows = make_windows();
	assert_ok(store_write(store, windows.items, 1));
	assert_ok(store_write(store, windows.items + 1, 1));
	expect_error(store_write(store, windows.items + 2, 1),
		     "merges more slowly than rows arrive");
}

Test(clickhouse, a_query_fails_while_a_shard_is_down)
{
	struct test_cluster cluster = test_cluster_start();
	struct store *store = fill(open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER));
	const char *whole = everything(store);
	child_stop(&cluster.nodes[1], SIGKILL);

	struct profile *partial;
	expect_error(store_query(store, &(struct store_query){0}, &partial), "partial");
	struct outcome query = run("smolder query --store %s", test_cluster_url(&cluster, 0));
	cr_expect(query.status == 1 && !*query.out);
	expect_contains(query.err, "partial");
	struct window_vec windows = make_windows();
	expect_error(store_write(store, windows.items, windows.count), "127.0.0.2");

	test_cluster_revive(&cluster, 1);
	cr_expect_str_eq(everything(fill(store)), whole);
}

Test(clickhouse, a_repeat_counts_once_after_a_shard_was_added)
{
	struct test_cluster cluster = test_cluster_start();
	fill(open_writer(test_cluster_url(&cluster, 0), NULL));
	struct store *grown = fill(open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER));
	cr_expect_str_eq(everything(grown), everything(reference_store()));
	cr_expect_eq(count_rows(&cluster, 1, "windows"), 0);

	struct window_vec later = make_windows();
	VEC_FOREACH(window, &later) {
		window->id.sequence += ROUNDS;
		window->profile->start_ns = window->profile->end_ns =
			clock_unix_ns() + 3600 * NS_PER_S;
	}
	assert_ok(store_write(grown, later.items, later.count));
	cr_expect_gt(count_rows(&cluster, 1, "windows"), 0);
}

struct sender {
	struct store *store;
	struct window window;
	pthread_t thread;
};

static void *send_thrice(void *context)
{
	struct sender *sender = context;
	struct error *err = NULL;
	for (int i = 0; !err && i < 3; i++, sender->window.id.sequence++)
		err = store_write(sender->store, &sender->window, 1);
	return err;
}

Test(clickhouse, many_agents_make_few_inserts)
{
	struct test_cluster cluster = test_cluster_start();
	struct store *store = open_writer(test_cluster_url(&cluster, 0), TEST_CLUSTER);
	struct sender senders[200];
	uint64_t start_ns = clock_monotonic_ns(), seed = 1;
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++) {
		senders[i] = (struct sender){
			store, random_window(&seed, (struct window_id){i + 1, 1}, FIRST_NS)};
		cr_assert_eq(pthread_create(&senders[i].thread, NULL, send_thrice, &senders[i]), 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++) {
		void *err;
		pthread_join(senders[i].thread, &err);
		assert_ok(err);
	}
	int seconds = (int)((clock_monotonic_ns() - start_ns) / NS_PER_S) + 1;
	cr_expect_eq(count_rows(&cluster, 0, "windows_all FINAL"), 3 * ARRAY_SIZE(senders));
	// Each insert takes the next block number.
	int inserts = atoi(test_cluster_sql(
		&cluster, 0,
		"SELECT max(max_block_number) FROM system.parts WHERE table = 'samples'"));
	cr_expect(inserts >= 1 && inserts <= SHARD_BURST + seconds, "%d inserts in %d s", inserts,
		  seconds);
}

static void post_fixture(const struct server *server, const char *name)
{
	run_ok("curl -sSf --noproxy '*' --data-binary @" SOURCE_DIR
	       "/tests/fuzz/ingest/%s %s/api/v1/ingest",
	       name, server->url);
}

Test(clickhouse, opens_version_2_and_counts_its_repeated_window_once)
{
	struct test_cluster cluster = test_cluster_start();
	const char *url = test_cluster_url(&cluster, 0);
	test_cluster_load(&cluster, 0, "clickhouse-v2.sql");
	CLEANUP(store_close) struct store *store = open_store((struct store_options){url});
	expect_fixture_2(store);
	struct server server = server_start(format("--store %s --retention 36500d", url));
	post_fixture(&server, "v2.bin");
	expect_fixture_2(store);
}

Test(clickhouse, opens_version_1_and_refuses_what_it_cannot_use)
{
	struct test_cluster cluster = test_cluster_start();
	const char *url = test_cluster_url(&cluster, 0);
	expect_contains(run("smolder query --store %s", url).err, "holds no store");
	test_cluster_load(&cluster, 0, "clickhouse-v1.sql");
	// A reader cannot migrate, and does without the tables of details.
	expect_contains(run_ok("smolder query --store %s --where tenant!=beef", url), "render");
	struct server server = server_start(format("--store %s --retention 36500d", url));
	cr_expect_str_eq(run_ok("smolder query --store %s --by host -o collapsed", server.url),
			 "web-1;main;parse 3\nweb-1;main;render 4\n");
	// An agent's repeat may meet a newer server, which must give its rows the same keys.
	post_fixture(&server, "v1.bin");
	cr_expect_str_eq(run_ok("smolder query --store %s -o collapsed", server.url),
			 "main;parse 3\nmain;render 4\n");
	post_fixture(&server, "v2.bin");
	expect_contains(
		run_ok("smolder query --store %s -e wall -o collapsed --where tenant=beef", url),
		"Stock.ask");

	expect_contains(
		run("smolder serve --listen 127.0.0.1:0 --store %s --cluster nowhere", url).err,
		"knows no cluster 'nowhere'");
	struct outcome login =
		run("smolder query --store clickhouse://default:sesame@127.0.0.1:%u/smolder",
		    cluster.port);
	expect_contains(login.err, "HTTP 401");
	expect_contains(login.err, "--store-header-file");
	expect_lacks(login.err, "sesame");
	test_cluster_sql(&cluster, 0, "INSERT INTO smolder.versions VALUES (99)");
	expect_contains(run("smolder serve --listen 127.0.0.1:0 --store %s", url).err,
			"newer Smolder");
}
