// Runs ClickHouse on loopback for a test, as a cluster of two shards or as one current engine.
// The servers end with the test that started them.
#pragma once

#include "support/child.h"

#define TEST_CLUSTER "fleet"

struct test_cluster {
	struct child shards[2];
	unsigned port;
};

struct test_cluster test_cluster_start(void);
// Starts a shard that was killed, with the data that it had.
void test_cluster_revive(struct test_cluster *cluster, size_t shard);
// Of the database `smolder`, through this shard.
const char *test_cluster_url(const struct test_cluster *cluster, size_t shard);
// Options for `smolder serve`.
const char *test_cluster_options(const struct test_cluster *cluster, size_t shard);
// The answer as tab-separated text.
const char *test_cluster_sql(const struct test_cluster *cluster, size_t shard, const char *sql);

// A current ClickHouse engine behind the HTTP interface of one node. Gives its
// URL. $CHDB is the library's path.
const char *chdb_start(void);
