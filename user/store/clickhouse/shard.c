#include "store/clickhouse/shard.h"

#include "base/alloc.h"
#include "store/clickhouse/sql.h"

#include <pthread.h>

#define BATCH_INTERVAL_NS NS_PER_S
// Forgetting what is stored only makes it be sent again.
#define MAX_KNOWN_IDS (1 << 20)

struct batch {
	struct shard *shard;
	struct rows rows;
	unsigned waiters;
	bool done;
	char *failure;
};

struct shard {
	const char *database, *cluster;

	// The sending thread's.
	struct client *node;
	bool migrated;
	uint64_t next_send_ns;

	pthread_mutex_t lock;
	pthread_cond_t batch_done;
	bool sending;
	struct batch *open; // or NULL
	struct map known;   // ids in the dictionaries, or in a batch on its way there
};

struct shard *shard_create(struct client *node, const char *database, const char *cluster)
{
	struct shard *shard = xmalloc(sizeof(*shard));
	*shard = (struct shard){.database = database,
				.cluster = cluster,
				.node = node,
				.lock = PTHREAD_MUTEX_INITIALIZER,
				.batch_done = PTHREAD_COND_INITIALIZER};
	return shard;
}

void shard_destroy(struct shard *shard)
{
	if (!shard)
		return;
	client_destroy(shard->node);
	map_clear(&shard->known);
	free(shard);
}

struct batch *shard_add(struct shard *shard, const struct window *window)
{
	CLEANUP(hashed_window_destroy) struct hashed_window *hashed = hashed_window_create(window);
	pthread_mutex_lock(&shard->lock);
	if (!shard->open) {
		shard->open = xcalloc(1, sizeof(*shard->open));
		shard->open->shard = shard;
	}
	if (shard->known.count > MAX_KNOWN_IDS)
		map_clear(&shard->known);
	struct batch *batch = shard->open;
	hashed_window_write(hashed, &shard->known, &batch->rows);
	batch->waiters++;
	pthread_mutex_unlock(&shard->lock);
	return batch;
}

static struct error *insert(struct shard *shard, const struct rows *rows)
{
	struct error *err = NULL;
	if (!shard->migrated)
		err = schema_migrate(shard->node, shard->database, shard->cluster);
	for (enum table table = 0; !err && table < TABLE_COUNT; table++) {
		if (!rows->tables[table].count)
			continue;
		const struct table_spec *spec = &schema_tables[table];
		CLEANUP(free)
		char *into = xasprintf("%s.%s (%s)", shard->database, spec->name, spec->columns);
		err = sql_insert(shard->node, into, &rows->tables[table]);
	}
	// After a failure the node may come back with an empty disk.
	shard->migrated = !err;
	return err;
}

static void finish(struct batch *batch, const struct error *err)
{
	rows_clear(&batch->rows);
	batch->failure = err ? xstrdup(err->message) : NULL;
	batch->done = true;
}

// Called with the lock, which it gives up while it waits and while it sends.
static void send_open_batch(struct shard *shard)
{
	shard->sending = true;
	while (clock_monotonic_ns() < shard->next_send_ns) {
		struct timespec due = {shard->next_send_ns / NS_PER_S,
				       shard->next_send_ns % NS_PER_S};
		pthread_cond_clockwait(&shard->batch_done, &shard->lock, CLOCK_MONOTONIC, &due);
	}
	uint64_t now_ns = clock_monotonic_ns(), credit_ns = (SHARD_BURST - 1) * BATCH_INTERVAL_NS;
	shard->next_send_ns =
		MAX(shard->next_send_ns, now_ns - MIN(now_ns, credit_ns)) + BATCH_INTERVAL_NS;
	struct batch *batch = TAKE(shard->open);
	pthread_mutex_unlock(&shard->lock);

	CLEANUP(error_destroy) struct error *err = insert(shard, &batch->rows);

	pthread_mutex_lock(&shard->lock);
	finish(batch, err);
	if (err) {
		// The next batch may rest on frames that this one failed to store.
		map_clear(&shard->known);
		if (shard->open)
			finish(TAKE(shard->open), err);
	}
	shard->sending = false;
	pthread_cond_broadcast(&shard->batch_done);
}

struct error *batch_wait(struct batch *batch)
{
	struct shard *shard = batch->shard;
	pthread_mutex_lock(&shard->lock);
	while (!batch->done) {
		if (shard->sending)
			pthread_cond_wait(&shard->batch_done, &shard->lock);
		else
			send_open_batch(shard);
	}
	struct error *err = batch->failure ? error_create("%s", batch->failure) : NULL;
	if (--batch->waiters == 0) {
		free(batch->failure);
		free(batch);
	}
	pthread_mutex_unlock(&shard->lock);
	return err;
}
