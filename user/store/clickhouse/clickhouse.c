// The ClickHouse back end. It writes to and reads from each shard's own tables.
#include "base/alloc.h"
#include "base/hash.h"
#include "http/backoff.h"
#include "store/backend.h"
#include "store/clickhouse/expire.h"
#include "store/clickhouse/extent.h"
#include "store/clickhouse/query.h"
#include "store/clickhouse/roll_up.h"
#include "store/clickhouse/shard.h"
#include "store/clickhouse/spans.h"

#include <errno.h>

struct clickhouse_store {
	struct store store;
	struct cluster *cluster;
	VEC(struct shard *) shards; // of a writer
	uint64_t retentions_ns[TIER_COUNT];
	uint64_t maintenance_budget_ns;
};

static struct clickhouse_store *downcast(struct store *store)
{
	return (struct clickhouse_store *)store;
}

static void close_store(struct store *store)
{
	struct clickhouse_store *self = downcast(store);
	VEC_FOREACH(shard, &self->shards)
		shard_destroy(*shard);
	VEC_FREE(&self->shards);
	cluster_destroy(self->cluster);
	free(self);
}

static struct error *open_store(const struct store_options *options, struct store **ret)
{
	struct clickhouse_store *self = xcalloc(1, sizeof(*self));
	self->retentions_ns[TIER_WINDOWS] = options->window_retention_ns;
	self->retentions_ns[TIER_TEN_MINUTES] = options->ten_minute_retention_ns;
	self->retentions_ns[TIER_HOURS] = options->hour_retention_ns;
	self->retentions_ns[TIER_DAYS] = options->retention_ns;
	self->maintenance_budget_ns = options->maintenance_budget_ns;
	struct error *err = cluster_open(options, &self->cluster);
	for (size_t i = 0; !err && options->writable && i < self->cluster->shards.count; i++)
		VEC_PUSH(&self->shards, shard_create(&self->cluster->shards.items[i]));
	if (err)
		close_store(&self->store);
	else
		*ret = &self->store;
	return err;
}

static struct error *query_store(struct store *store, const struct store_query *query,
				 struct profile *result, struct damage *damage)
{
	struct cluster *cluster = downcast(store)->cluster;
	size_t shards;
	struct error *err = cluster_shards_at(cluster, clock_unix_ns(), &shards);
	if (err)
		return err;
	return query->spans ? clickhouse_spans(cluster, query, result)
			    : clickhouse_query(cluster, query, result, damage);
}

static struct error *pick_shard(struct clickhouse_store *self, const struct window *window,
				struct shard **ret)
{
	size_t count;
	struct error *err = cluster_shards_at(self->cluster, window->profile->start_ns, &count);
	if (err)
		return err;
	size_t index = hash_bytes(&window->id.origin, sizeof(uint64_t)) % count;
	*ret = self->shards.items[index];
	uint64_t horizon_ns = self->cluster->shards.items[index].horizon_ns;
	if (window->profile->start_ns >= horizon_ns)
		return NULL;
	err = error_create("a window starts before %s, and the windows of that time have expired",
			   damage_format_time(horizon_ns).text);
	err->errnum = ERANGE;
	return error_hint(err,
			  "a longer retention applies only to the days that have not expired yet");
}

static struct error *write_windows(struct store *store, const struct window *windows, size_t count)
{
	CLEANUP(vec_free) VEC(struct batch *) batches = {0};
	struct error *err = NULL;
	for (size_t i = 0; !err && i < count; i++) {
		// A window without an id is never written twice, so any new id will do.
		struct window window = windows[i];
		if (!window.id.origin)
			window.id = (struct window_id){jitter_ns(UINT64_MAX - 1) + 1, 1};
		struct shard *shard = NULL;
		err = pick_shard(downcast(store), &window, &shard);
		if (!err)
			VEC_PUSH(&batches, shard_add(shard, &window));
	}
	VEC_FOREACH(batch, &batches) {
		struct error *failure = batch_wait(*batch);
		if (err)
			error_discard(failure);
		else
			err = failure;
	}
	return err;
}

static struct error *find_extent(struct store *store, struct store_extent *ret)
{
	return clickhouse_extent(downcast(store)->cluster, ret);
}

static struct error *maintain_shard(const struct clickhouse_store *self, struct replica_set *set,
				    uint64_t now_ns)
{
	CLEANUP(replica_link_clear) struct replica_link link = {set};
	CLEANUP(ledger_clear) struct ledger ledger = {0};
	struct error *err = replica_choose(&link) ?: ledger_read(&ledger, link.node, set->database);
	if (err)
		return error_wrap(err, "cannot maintain shard %zu", set->number);
	set->horizon_ns = ledger.horizons_ns[TIER_WINDOWS];

	uint64_t budget_ns = self->maintenance_budget_ns;
	uint64_t first_kept_ns = expire_first_kept_ns(self->retentions_ns[TIER_DAYS], now_ns);
	err = roll_up_shard(&link, &ledger, first_kept_ns, now_ns,
			    budget_ns ? clock_monotonic_ns() + budget_ns : UINT64_MAX);
	if (err)
		err = error_wrap(err, "cannot roll up on %s", link.chosen->server.url.host);
	// Old days are dropped even if the roll-up failed, because a full disk may be the cause.
	struct error *failure = expire_shard(&link, &ledger, self->retentions_ns, now_ns);
	if (failure)
		replica_keep_worst(&err, error_wrap(failure, "cannot drop old days on %s",
						    link.chosen->server.url.host));
	set->horizon_ns = ledger.horizons_ns[TIER_WINDOWS];
	return err;
}

struct maintenance_job {
	const struct clickhouse_store *store;
	struct replica_set *set;
	uint64_t now_ns;
	pthread_t thread;
	bool has_thread;
	struct error *failure;
};

static void *run_maintenance(void *context)
{
	struct maintenance_job *job = context;
	job->failure = maintain_shard(job->store, job->set, job->now_ns);
	return NULL;
}

// The shards work at the same time, so that a round takes no longer in a large cluster.
static struct error *maintain(struct store *store, uint64_t now_ns)
{
	struct clickhouse_store *self = downcast(store);
	struct error *err = cluster_refresh(self->cluster);
	CLEANUP(vec_free) VEC(struct maintenance_job) jobs = {0};
	VEC_FOREACH(set, &self->cluster->shards)
		VEC_PUSH(&jobs, {self, set, now_ns});
	VEC_FOREACH(job, &jobs)
		job->has_thread = pthread_create(&job->thread, NULL, run_maintenance, job) == 0;
	VEC_FOREACH(job, &jobs) {
		if (job->has_thread)
			pthread_join(job->thread, NULL);
		else
			run_maintenance(job);
		replica_keep_worst(&err, job->failure);
	}
	return err;
}

const struct store_backend clickhouse_backend = {
	.schemes = {"clickhouse://", "clickhouses://"},
	.open = open_store,
	.close = close_store,
	.query = query_store,
	.extent = find_extent,
	.write = write_windows,
	.maintain = maintain,
};
