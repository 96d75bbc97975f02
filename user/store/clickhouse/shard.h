// Writes windows to one shard. ClickHouse works best with few, large inserts, so the windows that
// the back end adds within a second, from any number of threads, are sent as one batch. The first
// thread to wait for a batch sends it, to the first replica that accepts it.
#pragma once

#include "store/clickhouse/replicas.h"
#include "store/clickhouse/rows.h"

// After a quiet time, this many batches may be sent without waiting a second between them.
#define SHARD_BURST 16

struct shard;
struct batch;

// The set must outlive the shard.
struct shard *shard_create(struct replica_set *set);
void shard_destroy(struct shard *shard);

// Adds a window to the next batch. The caller must wait for each batch that it was given.
struct batch *shard_add(struct shard *shard, const struct window *window);
// Returns once the batch has failed, or is on every replica that is up and not far behind.
MUST_CHECK struct error *batch_wait(struct batch *batch);
