// The parts of a fleet, on loopback: two ClickHouse shards, servers, and made-up windows.
#pragma once

#include "profile/model/window.h"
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

struct server {
	struct child child;
	const char *url;
};

// Runs `smolder serve`, on a free port unless the options name one.
#define SERVER_COMMAND "smolder serve --listen 127.0.0.1:0"
struct server server_start(const char *options);
// For one that was started in another way.
struct server server_await(struct child child);

// As window_random gives it, with a sample that has neither stack nor labels, and at times a
// warning.
struct window random_window(uint64_t *seed, struct window_id id, uint64_t start_ns);
// All that a profile says, as text that does not depend on the order of anything in it.
const char *describe_profile(const struct profile *profile);
