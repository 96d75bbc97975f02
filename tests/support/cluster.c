#include "support/cluster.h"

#include "support/await.h"

static void start_shard(struct test_cluster *cluster, size_t shard)
{
	cluster->shards[shard] =
		child_start(SOURCE_DIR "/scripts/clickhouse-shard.sh clickhouse %zu", shard + 1);
}

static bool shard_answers(struct test_cluster *cluster, size_t shard)
{
	const struct child *child = &cluster->shards[shard];
	cr_assert(child_is_alive(child), "the shard ended:\n%s", read_text(child->err_path));
	struct outcome ping = run("read -r port _ <clickhouse/ports && " CURL
				  "-f 127.0.0.%zu:$port/ping >&2 && echo $port",
				  shard + 1);
	if (ping.status)
		return false;
	cluster->port = atoi(ping.out);
	return true;
}

static void await_shard(struct test_cluster *cluster, size_t shard)
{
	AWAIT(shard_answers(cluster, shard), "shard %zu never answered", shard + 1);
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
	return run_ok(CURL "--fail-with-body --data-binary @%s 127.0.0.%zu:%u | "
			   "tee /dev/stderr",
		      temp_file(sql), shard + 1, cluster->port);
}
