// Finds the shards and replicas behind a URL, and decides which shard takes a window. The
// ClickHouse back end calls it, from any thread.
//
// A repeated window replaces its first copy only on the same shard, so the choice depends on
// nothing but the window. The table `layouts` says how many shards share the windows that start
// from a given time on. Added shards take only windows that start in the future.
#pragma once

#include "store/clickhouse/replicas.h"
#include "store/store.h"

#include <pthread.h>

struct layout {
	uint64_t since_ns;
	uint64_t shards;
};

// Other files may read the first group of fields.
struct cluster {
	const char *database;
	char *name; // NULL for a single node
	VEC(struct replica_set) shards;

	VEC(struct url) entries; // one for each host of the store's URL
	VEC(char *) hosts;	 // of all replicas
	struct credentials credentials;
	pthread_mutex_t lock;
	VEC(struct layout) layouts;
};

// A writer also creates the tables, and records shards that are new.
MUST_CHECK struct error *cluster_open(const struct store_options *options, struct cluster **ret);
void cluster_destroy(struct cluster *cluster);
DEFINE_CLEANUP(cluster_destroy, struct cluster *)

// Only a writer calls this. It learns the layouts that other servers have recorded, and sets up the
// replicas that were down or are empty. It fails if no node answers, or if a node answers and
// cannot be set up.
MUST_CHECK struct error *cluster_refresh(struct cluster *cluster);
// Gives the number of shards that share the windows that start at this time. It fails if the
// cluster knows fewer shards than that.
MUST_CHECK struct error *cluster_shards_at(struct cluster *cluster, uint64_t start_ns, size_t *ret);
