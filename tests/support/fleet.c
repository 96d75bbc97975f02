#include "support/fleet.h"

#include "support/windows.h"

#include <inttypes.h>

static void start_shard(struct test_cluster *cluster, size_t shard)
{
	cluster->shards[shard] =
		child_start(SOURCE_DIR "/scripts/clickhouse-shard.sh clickhouse %zu", shard + 1);
}

static void await_shard(struct test_cluster *cluster, size_t shard)
{
	for (;; sleep_ms(50)) {
		const struct child *child = &cluster->shards[shard];
		cr_assert(child_is_alive(child), "the shard ended:\n%s",
			  read_text(child->err_path));
		struct outcome ping =
			run("read -r port _ <clickhouse/ports && curl -sf --noproxy '*' "
			    "127.0.0.%zu:$port/ping >&2 && echo $port",
			    shard + 1);
		if (!ping.status) {
			cluster->port = atoi(ping.out);
			return;
		}
	}
}

struct test_cluster test_cluster_start(void)
{
	if (run("command -v clickhouse-server").status)
		skip_test("clickhouse-server is not installed");
	struct test_cluster cluster;
	for (size_t shard = 0; shard < 2; shard++)
		start_shard(&cluster, shard);
	for (size_t shard = 0; shard < 2; shard++)
		await_shard(&cluster, shard);
	return cluster;
}

void test_cluster_revive(struct test_cluster *cluster, size_t shard)
{
	start_shard(cluster, shard);
	await_shard(cluster, shard);
}

const char *test_cluster_url(const struct test_cluster *cluster, size_t shard)
{
	return format("clickhouse://127.0.0.%zu:%u/smolder", shard + 1, cluster->port);
}

const char *test_cluster_options(const struct test_cluster *cluster, size_t shard)
{
	return format("--store %s --cluster " TEST_CLUSTER, test_cluster_url(cluster, shard));
}

const char *test_cluster_sql(const struct test_cluster *cluster, size_t shard, const char *sql)
{
	return run_ok("curl -sS --fail-with-body --noproxy '*' --data-binary @%s 127.0.0.%zu:%u | "
		      "tee /dev/stderr",
		      temp_file(sql), shard + 1, cluster->port);
}

struct server server_start(const char *options)
{
	return server_await(child_start(SERVER_COMMAND " %s", options));
}

struct server server_await(struct child child)
{
	child_await(&child, "Serving at ");
	const char *url = strstr(read_text(child.err_path), "Serving at ") + strlen("Serving at ");
	return (struct server){child, format("%.*s", (int)strcspn(url, "\n"), url)};
}

struct window random_window(uint64_t *seed, struct window_id id, uint64_t start_ns)
{
	struct profile *profile = window_random(seed, start_ns);
	profile_add_sample(profile, (struct sample){.count = 1, .weight = 1});
	if (!random_below(seed, 8))
		profile_warn(profile, "warning %" PRIu64, random_below(seed, 3));
	return (struct window){id, profile};
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *describe_profile(const struct profile *profile)
{
	CLEANUP(vec_free) struct string_vec notes = {0};
	VEC_FOREACH(event, &profile->events)
		VEC_PUSH(&notes, event->name);
	VEC_FOREACH(loss, &profile->losses)
		VEC_PUSH(&notes, format("%" PRIu64 " lost: %s", loss->count, loss->cause));
	VEC_APPEND(&notes, profile->warnings.items, profile->warnings.count);
	VEC_SORT(&notes, compare_lines);
	const char *text = format("%" PRIu64 " to %" PRIu64, profile->start_ns, profile->end_ns);
	VEC_FOREACH(note, &notes)
		text = format("%s, %s", text, *note);
	return format("%s\n%s", text,
		      windows_describe(profile, &(struct store_query){.resolution_ns = 1,
								      .all_labels = true}));
}
