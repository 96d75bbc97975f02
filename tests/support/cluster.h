// Runs ClickHouse on loopback for a test, as a cluster of two shards, with or without replicas.
// The servers end with the test that started them.
#pragma once

#include "support/child.h"

#define TEST_CLUSTER "fleet"

// Nodes 0 and 1 are the shards, and nodes 2 and 3 their replicas.
enum {
	TEST_SHARDS = 2,
	TEST_ZOOKEEPER = 4
};

struct test_cluster {
	struct child nodes[TEST_ZOOKEEPER + 1];
	unsigned port;
	bool is_replicated;
};

struct test_cluster test_cluster_start(void);
struct test_cluster test_cluster_start_replicated(void);
// Stops the two shards, and starts them again with their data, ZooKeeper and two empty replicas.
void test_cluster_add_replicas(struct test_cluster *cluster);
// Starts a node that was killed, with the data that it had.
void test_cluster_revive(struct test_cluster *cluster, size_t node);
// Returns the URL of the database `smolder` on this node.
const char *test_cluster_url(const struct test_cluster *cluster, size_t node);
// Returns the options with which `smolder serve` uses this node.
const char *test_cluster_options(const struct test_cluster *cluster, size_t node);
// Runs a statement, and returns the answer as tab-separated text.
const char *test_cluster_sql(const struct test_cluster *cluster, size_t node, const char *sql);
// Runs a file of tests/fixtures/, which has one statement a line.
void test_cluster_load(const struct test_cluster *cluster, size_t node, const char *fixture);
