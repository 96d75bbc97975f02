#include "support/cluster.h"

#include "support/await.h"

#include <arpa/inet.h>
#include <signal.h>

static void start_node(struct test_cluster *cluster, size_t node)
{
	cluster->nodes[node] = child_start(
		"env REPLICATED=%s " SOURCE_DIR "/scripts/clickhouse-node.sh clickhouse %s",
		cluster->is_replicated ? "1" : "",
		node == TEST_ZOOKEEPER ? "zookeeper" : format("%zu", node + 1));
}

// The script picks the ports. The first is for HTTP, and the last is ZooKeeper's.
static bool node_listens(struct test_cluster *cluster, size_t node)
{
	const struct child *child = &cluster->nodes[node];
	cr_assert(child_is_alive(child), "node %zu ended:\n%s", node, read_text(child->err_path));
	const char *path = temp_path("clickhouse/ports");
	const char *ports = access(path, F_OK) == 0 ? read_text(path) : "";
	if (!strchr(ports, '\n'))
		return false;
	cluster->port = atoi(ports);
	bool is_zookeeper = node == TEST_ZOOKEEPER;
	struct sockaddr_in address = {
		AF_INET,
		htons(is_zookeeper ? atoi(strrchr(ports, ' ')) : (int)cluster->port),
		{htonl(INADDR_LOOPBACK + (is_zookeeper ? 0 : node))}};
	CLEANUP(close) int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0)
		return false;
	// ZooKeeper listens before it serves, and gives its version only once it does.
	char reply[64] = "";
	return !is_zookeeper ||
	       (send(fd, "srvr", 4, MSG_NOSIGNAL) == 4 &&
		recv(fd, reply, sizeof(reply) - 1, 0) > 0 && strstr(reply, "version"));
}

static void await_node(struct test_cluster *cluster, size_t node)
{
	AWAIT(node_listens(cluster, node), "node %zu never listened", node);
}

static struct test_cluster start(bool is_replicated)
{
	if (run("command -v clickhouse-server").status)
		skip_test("clickhouse-server is not installed");
	if (is_replicated && access("/usr/share/java/zookeeper.jar", R_OK) != 0)
		skip_test("libzookeeper-java is not installed");
	struct test_cluster cluster = {.is_replicated = is_replicated};
	if (is_replicated)
		test_cluster_revive(&cluster, TEST_ZOOKEEPER);
	size_t count = is_replicated ? 2 * TEST_SHARDS : TEST_SHARDS;
	for (size_t node = 0; node < count; node++)
		start_node(&cluster, node);
	for (size_t node = 0; node < count; node++)
		await_node(&cluster, node);
	return cluster;
}

struct test_cluster test_cluster_start(void)
{
	return start(false);
}

struct test_cluster test_cluster_start_replicated(void)
{
	return start(true);
}

void test_cluster_add_replicas(struct test_cluster *cluster)
{
	for (size_t node = 0; node < TEST_SHARDS; node++)
		child_stop(&cluster->nodes[node], SIGKILL);
	*cluster = start(true);
}

void test_cluster_revive(struct test_cluster *cluster, size_t node)
{
	start_node(cluster, node);
	await_node(cluster, node);
}

const char *test_cluster_url(const struct test_cluster *cluster, size_t node)
{
	return format("clickhouse://127.0.0.%zu:%u/smolder", node + 1, cluster->port);
}

const char *test_cluster_options(const struct test_cluster *cluster, size_t node)
{
	return format("--store %s --cluster " TEST_CLUSTER, test_cluster_url(cluster, node));
}

const char *test_cluster_sql(const struct test_cluster *cluster, size_t node, const char *sql)
{
	return run_ok(CURL "--fail-with-body --data-binary @%s 127.0.0.%zu:%u | "
			   "tee /dev/stderr",
		      temp_file(sql), node + 1, cluster->port);
}

void test_cluster_load(const struct test_cluster *cluster, size_t node, const char *fixture)
{
	char *statements = read_text(format(SOURCE_DIR "/tests/fixtures/%s", fixture));
	for (char *statement; (statement = strsep(&statements, "\n")) && *statement;)
		test_cluster_sql(cluster, node, statement);
}
