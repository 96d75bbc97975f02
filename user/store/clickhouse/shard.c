#include "store/clickhouse/shard.h"

#include "base/alloc.h"
#include "store/clickhouse/migrate.h"

#include <errno.h>
#include <pthread.h>

#define BATCH_INTERVAL_NS NS_PER_S
// Forgetting a stored id is harmless: its row is only sent again.
#define MAX_KNOWN_IDS (1 << 20)

struct batch {
	struct shard *shard;
	struct rows rows;
	unsigned waiters;
	bool done;
	char *failure, *hint;
};

struct shard {
	// Only the thread that is sending uses these fields.
	struct replica_link link;
	struct replica *last_written;
	uint64_t next_send_ns;

	pthread_mutex_t lock;
	pthread_cond_t batch_done;
	bool sending;
	struct batch *open; // or NULL
	struct map known;   // ids in the dictionaries, or in a batch on its way there
};

struct shard *shard_create(struct replica_set *set)
{
	struct shard *shard = xmalloc(sizeof(*shard));
	*shard = (struct shard){.link = {set},
				.lock = PTHREAD_MUTEX_INITIALIZER,
				.batch_done = PTHREAD_COND_INITIALIZER};
	return shard;
}

void shard_destroy(struct shard *shard)
{
	if (!shard)
		return;
	replica_link_clear(&shard->link);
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

static struct error *insert_on(struct shard *shard, struct replica *replica, struct rows *rows)
{
	struct replica_link *link = &shard->link;
	struct error *err = replica->is_set_up ? NULL : migrate_replicas(link);
	if (replica->is_set_up)
		error_discard(TAKE(err));
	struct sql_connection *node = NULL;
	err = err ?: replica_connect(link, replica, &node);
	rows_write_arrivals(rows);
	unsigned written = 0;
	for (enum table table = 0; !err && table < BATCH_TABLE_COUNT; table++) {
		if (!rows->tables[table].count)
			continue;
		err = schema_insert(node, link->set->database, table, &rows->tables[table]);
		written |= 1U << table;
	}
	if (err && err->errnum == ENOENT)
		replica->is_set_up = false; // it has come back with an empty disk
	return err ?: replicas_await_copies(link, replica, written, false);
}

// A replica that fails may have stored a part of the batch, which the keys make harmless.
static struct error *insert(struct shard *shard, struct rows *rows, struct replica **ret_written)
{
	CLEANUP(error_destroy) struct error *failure = NULL;
	struct replica *order[MAX_REPLICAS];
	size_t count = replicas_in_order(shard->link.set, order);
	for (size_t i = 0; i < count; i++) {
		uint64_t start_ns = clock_monotonic_ns();
		struct error *err = insert_on(shard, order[i], rows);
		if (!err) {
			*ret_written = order[i];
			return NULL;
		}
		replica_note_failure(order[i], start_ns);
		replica_keep_worst(&failure, err);
	}
	return TAKE(failure);
}

static void finish(struct batch *batch, const struct error *err)
{
	rows_clear(&batch->rows);
	batch->failure = err ? xstrdup(err->message) : NULL;
	batch->hint = err && err->hint ? xstrdup(err->hint) : NULL;
	batch->done = true;
}

// The caller holds the lock, which this function releases while it waits and while it sends.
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

	struct replica *written = NULL;
	CLEANUP(error_destroy) struct error *err = insert(shard, &batch->rows, &written);

	pthread_mutex_lock(&shard->lock);
	finish(batch, err);
	// The known ids may not have been stored, or only on a replica that has since gone down.
	if (err || (shard->last_written && written != shard->last_written))
		map_clear(&shard->known);
	shard->last_written = written;
	// The next batch may refer to frames that this batch failed to store.
	if (err && shard->open)
		finish(TAKE(shard->open), err);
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
	if (err && batch->hint)
		err = error_hint(err, "%s", batch->hint);
	if (--batch->waiters == 0) {
		free(batch->failure);
		free(batch->hint);
		free(batch);
	}
	pthread_mutex_unlock(&shard->lock);
	return err;
}
