// Writes windows to one shard. ClickHouse wants few, large inserts, so the windows that the back
// end adds within a second, from any number of threads, go as one batch. The first thread to wait
// for a batch sends it.
#pragma once

#include "store/clickhouse/rows.h"

// After a quiet time, this many batches may go without waiting for their second.
#define SHARD_BURST 16

struct shard;
struct batch;

// Takes over `node`. The strings must outlive the shard; `cluster` may be NULL.
struct shard *shard_create(struct client *node, const char *database, const char *cluster);
void shard_destroy(struct shard *shard);

// Adds a window to the next batch. The caller must wait for each batch that it was given.
struct batch *shard_add(struct shard *shard, const struct window *window);
// Returns once ClickHouse has stored the batch, or has failed to.
MUST_CHECK struct error *batch_wait(struct batch *batch);
