// Writes windows to one shard. ClickHouse wants few, large inserts, so the windows that the back
// end adds within a second, from any number of threads, go as one batch. The first thread to wait
// for a batch sends it, to the first replica that takes it.
#pragma once

#include "store/clickhouse/replicas.h"
#include "store/clickhouse/rows.h"

// After a quiet time, this many batches may go without waiting for their second.
#define SHARD_BURST 16

struct shard;
struct batch;

// The set must outlive the shard.
struct shard *shard_create(struct replica_set *set);
void shard_destroy(struct shard *shard);

// Adds a window to the next batch. The caller must wait for each batch that it was given.
struct batch *shard_add(struct shard *shard, const struct window *window);
// Returns once the batch is on every replica that is up and keeps pace, or has failed.
MUST_CHECK struct error *batch_wait(struct batch *batch);
