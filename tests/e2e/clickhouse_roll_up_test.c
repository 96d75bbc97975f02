// Tests roll-ups in ClickHouse. The reference is a store in a folder that has the same windows and
// rolls up none.
#include "support/await.h"
#include "support/cluster.h"
#include "support/requests.h"
#include "support/window_details.h"

#include <errno.h>
#include <inttypes.h>

#define MINUTE_NS (60 * NS_PER_S)
#define HOUR_NS (60 * MINUTE_NS)
#define DAY_NS (24 * HOUR_NS)
#define FIRST_NS (20000 * DAY_NS)
#define DAYS 4
#define END_NS (FIRST_NS + DAYS * DAY_NS)

struct stores {
	struct test_cluster cluster;
	struct store *store, *truth;
	struct window_vec windows;
	uint64_t seed;
};

static struct stores open_stores(struct store_options options)
{
	struct stores stores = {test_cluster_start(), .seed = 19};
	options.location = test_cluster_url(&stores.cluster, 0);
	options.writable = true;
	options.cluster = TEST_CLUSTER;
	assert_ok(store_open(&options, &stores.store));
	assert_ok(store_open(&(struct store_options){temp_path("truth"), true}, &stores.truth));
	return stores;
}

// The times crowd into three hours of each day, so that most buckets have several windows.
static uint64_t random_time(uint64_t *seed)
{
	static const unsigned hours[] = {0, 13, 23};
	uint64_t ns = FIRST_NS + random_below(seed, DAYS) * DAY_NS;
	ns += hours[random_below(seed, ARRAY_SIZE(hours))] * HOUR_NS;
	return ns + random_below(seed, 6) * 10 * MINUTE_NS + random_below(seed, 3) * 299 * NS_PER_S;
}

// The windows of one seed differ only in their hosts, so the roll-ups have rows to add up.
static struct profile *make_window(uint64_t *seed, uint64_t host)
{
	uint64_t contents = 1 + random_below(seed, 5), start_ns = random_time(seed);
	struct profile *profile = random_window(&contents, (struct window_id){0}, start_ns).profile;
	VEC_FOREACH(sample, &profile->samples)
		if (sample->labels)
			sample->labels = profile_set_label(profile, sample->labels, LABEL_HOST,
							   format("host-%" PRIu64, host));
	return profile;
}

// Every earlier window is sent once more together with the new windows.
static void add_windows(struct stores *stores, size_t count)
{
	while (count--) {
		uint64_t host = 1 + random_below(&stores->seed, 6);
		VEC_PUSH(&stores->windows,
			 {{host, stores->windows.count + 1}, make_window(&stores->seed, host)});
	}
	assert_ok(store_write(stores->store, stores->windows.items, stores->windows.count));
	assert_ok(store_write(stores->truth, stores->windows.items, stores->windows.count));
}

static const char *ask(struct store *store, struct store_query query)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	assert_ok(store_query(store, &query, &profile));
	return describe_profile(profile);
}

static void expect_truth(const struct stores *stores, struct store_query query)
{
	cr_assert_str_eq(ask(stores->store, query), ask(stores->truth, query),
			 "the answers from %" PRIu64 " to %" PRIu64 " by %" PRIu64 " differ",
			 query.from_ns, query.to_ns, query.resolution_ns);
}

// The query's step and the ends of its range are multiples of `grain_ns`.
static struct store_query random_query(uint64_t *seed, uint64_t grain_ns)
{
	static const char *conditions[] = {"service=shop", "idle!=",	 "service=~^c",
					   "host=host-2",  "pid=~[1-4]", "idle=~^$"};
	static const char *keys[] = {LABEL_SERVICE, LABEL_IDLE, LABEL_HOST};
	static const uint64_t steps_ns[] = {0,		 0,	7 * MINUTE_NS, 30 * MINUTE_NS,
					    2 * HOUR_NS, DAY_NS};
	uint64_t a = random_time(seed) / grain_ns * grain_ns;
	uint64_t b = random_time(seed) / grain_ns * grain_ns;
	struct store_query query = {MIN(a, b), MAX(a, b) + grain_ns};
	query.event = random_below(seed, 2) ? "cpu" : NULL;
	query.where.items = conditions + random_below(seed, ARRAY_SIZE(conditions));
	query.where.count = random_below(seed, 2);
	query.labels = (struct string_vec){keys, random_below(seed, ARRAY_SIZE(keys) + 1)};
	query.resolution_ns =
		steps_ns[random_below(seed, ARRAY_SIZE(steps_ns))] / grain_ns * grain_ns;
	query.without_stacks = !random_below(seed, 4);
	return query;
}

static void expect_true_answers(struct stores *stores, uint64_t grain_ns)
{
	expect_truth(stores, (struct store_query){0});
	expect_truth(stores, (struct store_query){.all_labels = true});
	for (int i = 0; i < (accepting() ? 100 : 6); i++)
		expect_truth(stores, random_query(&stores->seed, grain_ns));
}

static int count_on_shards(const struct stores *stores, const char *rows)
{
	int count = 0;
	for (size_t shard = 0; shard < TEST_SHARDS; shard++)
		count += atoi(test_cluster_sql(&stores->cluster, shard,
					       format("SELECT count() FROM smolder.%s", rows)));
	return count;
}

static void drop_single_windows(const struct stores *stores)
{
	static const char *const tables[] = {"samples", "totals", "windows", "distributions"};
	for (size_t shard = 0; shard < TEST_SHARDS; shard++)
		for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
			test_cluster_sql(&stores->cluster, shard,
					 format("TRUNCATE TABLE smolder.%s", tables[i]));
}

Test(clickhouse_roll_up, changes_no_answer_though_windows_come_late_and_twice)
{
	struct stores stores = open_stores((struct store_options){0});
	add_windows(&stores, 150);
	assert_ok(store_maintain(stores.store, END_NS - 15 * MINUTE_NS));
	cr_expect_eq(count_on_shards(&stores, "roll_ups WHERE span_s = 86400"),
		     TEST_SHARDS * (DAYS - 1));
	expect_true_answers(&stores, NS_PER_S);

	// With the merges stopped, the old and the new sums lie side by side.
	for (size_t shard = 0; shard < TEST_SHARDS; shard++)
		test_cluster_sql(&stores.cluster, shard, "SYSTEM STOP MERGES");
	add_windows(&stores, 10);
	expect_true_answers(&stores, NS_PER_S);
	assert_ok(store_maintain(stores.store, END_NS + DAY_NS));
	expect_true_answers(&stores, NS_PER_S);

	// This shows that whole ten minutes are answered from the roll-ups alone.
	drop_single_windows(&stores);
	expect_true_answers(&stores, 10 * MINUTE_NS);
}

Test(clickhouse_roll_up, keeps_the_histograms_of_requests_and_waits)
{
	struct stores stores = open_stores((struct store_options){0});
	for (uint64_t i = 1; i <= 6; i++)
		VEC_PUSH(&stores.windows,
			 {{i % 3 + 1, i},
			  window_with_details(i % 4 + 1, FIRST_NS + i * 25 * MINUTE_NS)});
	add_windows(&stores, 0);
	assert_ok(store_maintain(stores.store, END_NS));
	drop_single_windows(&stores);
	expect_details(stores.store, &stores.windows,
		       &(struct store_query){.all_labels = true, .details = ALL_DETAILS});
}

static const char *first_warning(struct store *store, struct store_query query, uint64_t *weight)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	assert_ok(store_query(store, &query, &profile));
	VEC_FOREACH(sample, &profile->samples)
		*weight += sample->weight;
	return format("%s", profile->warnings.count ? profile->warnings.items[0] : "");
}

Test(clickhouse_roll_up, each_resolution_goes_after_its_own_retention)
{
	struct stores stores =
		open_stores((struct store_options){.retention_ns = 9 * DAY_NS,
						   .hour_retention_ns = 3 * DAY_NS,
						   .ten_minute_retention_ns = 2 * DAY_NS,
						   .window_retention_ns = DAY_NS});
	add_windows(&stores, 100);
	const char *top = format("smolder query --top service --store %s",
				 test_cluster_url(&stores.cluster, 0));
	const char *rates = run_ok("%s", top);
	// The rows go a while after queries have stopped using them.
	assert_ok(store_maintain(stores.store, END_NS + 2 * HOUR_NS));
	const char *count_days = "SELECT uniqExact(day) FROM smolder.samples";
	cr_expect_str_eq(test_cluster_sql(&stores.cluster, 0, count_days), "4\n");
	assert_ok(store_maintain(stores.store, END_NS + 3 * HOUR_NS));
	cr_expect_str_eq(test_cluster_sql(&stores.cluster, 0, count_days), "1\n");
	cr_expect_str_eq(
		test_cluster_sql(&stores.cluster, 0,
				 "SELECT span_s, uniqExact(day) FROM smolder.rolled_samples "
				 "GROUP BY span_s ORDER BY span_s"),
		"600\t2\n3600\t3\n86400\t4\n");
	expect_true_answers(&stores, DAY_NS);

	// Ranges that cut through buckets say so, and still add up.
	static const char *const kept[DAYS] = {"whole days", "whole hours", "whole ten minutes",
					       NULL};
	uint64_t sum = 0, whole = 0, from_ns = 0;
	for (size_t day = 0; day < DAYS; day++) {
		uint64_t midnight_ns = FIRST_NS + day * DAY_NS;
		first_warning(stores.store, (struct store_query){from_ns, midnight_ns}, &sum);
		from_ns = midnight_ns + 13 * HOUR_NS + 25 * MINUTE_NS;
		const char *warning = first_warning(
			stores.store, (struct store_query){midnight_ns, from_ns}, &sum);
		expect_presence(warning, kept[day] ?: "rounded", kept[day] != NULL);
	}
	first_warning(stores.store, (struct store_query){from_ns}, &sum);
	expect_contains(
		first_warning(stores.store, (struct store_query){.details = ALL_DETAILS}, &whole),
		"no single requests or pauses");
	cr_expect_eq(sum, whole);
	struct store_extent extent;
	assert_ok(store_extent(stores.store, &extent));
	cr_expect_eq(extent.start_ns, FIRST_NS);
	cr_expect_str_eq(run_ok("%s", top), rates);

	// The store could no longer tell a repeat of such a window from a new window.
	struct window late =
		random_window(&stores.seed, (struct window_id){9, 1}, FIRST_NS + 2 * DAY_NS);
	CLEANUP(error_destroy) struct error *refusal = store_write(stores.store, &late, 1);
	cr_expect(refusal && refusal->errnum == ERANGE);

	assert_ok(store_maintain(stores.store, END_NS + 9 * DAY_NS));
	cr_expect_str_eq(
		test_cluster_sql(&stores.cluster, 0,
				 "SELECT DISTINCT table FROM system.parts WHERE active AND "
				 "database = 'smolder' ORDER BY table"),
		"horizons\nlayouts\nversions\n");
}

Test(clickhouse_roll_up, windows_stay_while_they_cannot_be_rolled_up)
{
	struct stores stores = open_stores((struct store_options){.window_retention_ns = DAY_NS});
	add_windows(&stores, 20);
	for (size_t shard = 0; shard < TEST_SHARDS; shard++)
		test_cluster_sql(&stores.cluster, shard,
				 "ALTER TABLE smolder.rolled_totals DROP COLUMN end_ns");
	for (uint64_t day = 5; day < 7; day++)
		expect_error(store_maintain(stores.store, END_NS + day * DAY_NS), "cannot roll up");
	cr_expect_gt(count_on_shards(&stores, "rolled_samples"), 0);
	expect_true_answers(&stores, NS_PER_S);
}

Test(clickhouse_roll_up, a_server_rolls_up_the_windows_of_version_1)
{
	struct test_cluster cluster = test_cluster_start();
	test_cluster_load(&cluster, 0, "clickhouse-v1.sql");
	const char *url = test_cluster_url(&cluster, 0);
	struct server server =
		server_start(format("--store %s --retention 36500d --window-retention 1d", url));
	AWAIT(atoi(test_cluster_sql(&cluster, 0, "SELECT count() FROM smolder.horizons")),
	      "the windows never expired");
	test_cluster_sql(&cluster, 0, "TRUNCATE TABLE smolder.samples");
	cr_expect_str_eq(run_ok("smolder query --store %s --by host -o collapsed", server.url),
			 "web-1;main;parse 3\nweb-1;main;render 4\n");
	uint64_t seed = 1;
	struct window old =
		random_window(&seed, (struct window_id){1, 1}, clock_unix_ns() - DAY_NS - HOUR_NS);
	cr_expect_eq(server_post_windows(&server, &old, 1), 422);

	expect_contains(run(SERVER_COMMAND " --store %s --window-retention 15d", url).err,
			"--window-retention is longer than --retention");
	expect_contains(run(SERVER_COMMAND " --store folder --hour-retention 1d").err,
			"only a clickhouse:// store");
}
