// The ClickHouse back end. Rows are written to each shard's own tables, and read through
// Distributed ones.
#include "base/alloc.h"
#include "base/hash.h"
#include "http/backoff.h"
#include "store/backend.h"
#include "store/clickhouse/query.h"
#include "store/clickhouse/shard.h"
#include "store/clickhouse/spans.h"
#include "store/clickhouse/sql.h"

#include <inttypes.h>

struct clickhouse_store {
	struct store store;
	struct cluster *cluster;
	VEC(struct shard *) shards; // of a writer
	uint64_t retention_ns;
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

static struct error *add_shard(struct clickhouse_store *self, const char *host)
{
	const struct cluster *cluster = self->cluster;
	struct client *node;
	struct error *err = cluster_connect(cluster, host, &node);
	if (!err)
		VEC_PUSH(&self->shards, shard_create(node, cluster->database, cluster->name));
	return err;
}

static struct error *open_store(const struct store_options *options, struct store **ret)
{
	struct clickhouse_store *self = xcalloc(1, sizeof(*self));
	self->retention_ns = options->retention_ns;
	struct error *err = cluster_open(options, &self->cluster);
	for (size_t i = 0; !err && options->writable && i < self->cluster->hosts.count; i++)
		err = add_shard(self, self->cluster->hosts.items[i]);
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
	if (!err)
		*ret = self->shards.items[hash_bytes(&window->id.origin, sizeof(uint64_t)) % count];
	return err;
}

static struct error *write_windows(struct store *store, const struct window *windows, size_t count)
{
	CLEANUP(vec_free) VEC(struct batch *) batches = {0};
	struct error *err = NULL;
	for (size_t i = 0; !err && i < count; i++) {
		// A window of this store's own is never repeated, so any new id will do.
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

static struct error *widen_extent(const struct cluster *cluster, const char *host,
				  struct store_extent *extent)
{
	CLEANUP(client_destroy) struct client *node = NULL;
	CLEANUP(vec_free) struct u64_vec found = {0};
	const char *database = cluster->database;
	// The list of parts names the first and the last day, so only those two are read.
	struct error *err =
		cluster_connect(cluster, host, &node)
			?: sql_numbers(node, &found,
				       "SELECT toUInt64(sum(bytes_on_disk)), "
				       "toUInt64(toUInt16(minIf(min_date, table = 'windows'))), "
				       "toUInt64(toUInt16(maxIf(max_date, table = 'windows'))) "
				       "FROM system.parts WHERE database = '%s' AND active",
				       database);
	if (!err && found.count == 3)
		err = sql_numbers(node, &found,
				  "SELECT min(start_ns), max(end_ns) FROM %s.windows WHERE day = "
				  "%s OR day = %s",
				  database, sql_day(found.items[1]).text,
				  sql_day(found.items[2]).text);
	if (err || found.count != 5)
		return err;
	uint64_t start_ns = found.items[3];
	if (start_ns && (!extent->start_ns || start_ns < extent->start_ns))
		extent->start_ns = start_ns;
	extent->end_ns = MAX(extent->end_ns, found.items[4]);
	extent->bytes += found.items[0];
	return NULL;
}

static struct error *find_extent(struct store *store, struct store_extent *ret)
{
	const struct cluster *cluster = downcast(store)->cluster;
	*ret = (struct store_extent){0};
	struct error *err = NULL;
	for (size_t i = 0; !err && i < cluster->hosts.count; i++)
		err = widen_extent(cluster, cluster->hosts.items[i], ret);
	if (err && !err->hint && cluster->name)
		return error_hint(err, "without that shard, an answer would be partial");
	return err;
}

static struct error *drop_days(struct client *node, const char *database, const char *table,
			       uint64_t first_kept_day)
{
	CLEANUP(vec_free) struct u64_vec days = {0};
	struct error *err = sql_numbers(node, &days,
					"SELECT DISTINCT toUInt64(toYYYYMMDD(day)) FROM %s.%s "
					"WHERE day < %s",
					database, table, sql_day(first_kept_day).text);
	for (size_t i = 0; !err && i < days.count; i++)
		err = sql_execute(node, "ALTER TABLE %s.%s DROP PARTITION ID '%" PRIu64 "'",
				  database, table, days.items[i]);
	return err;
}

static struct error *expire(const struct cluster *cluster, const char *host, uint64_t before_ns)
{
	CLEANUP(client_destroy) struct client *node = NULL;
	struct error *err = cluster_connect(cluster, host, &node);
	// Backwards, so that no row outlives what it refers to.
	for (size_t table = TABLE_COUNT; !err && table--;)
		err = drop_days(node, cluster->database, schema_tables[table].name,
				before_ns / NS_PER_DAY);
	return err ? error_wrap(err, "cannot drop old days on %s", host) : NULL;
}

static struct error *maintain(struct store *store, uint64_t now_ns)
{
	struct clickhouse_store *self = downcast(store);
	struct error *err = cluster_refresh(self->cluster);
	if (err || !self->retention_ns || self->retention_ns > now_ns)
		return err;
	VEC_FOREACH(host, &self->cluster->hosts) {
		struct error *failure = expire(self->cluster, *host, now_ns - self->retention_ns);
		if (err)
			error_discard(failure);
		else
			err = failure;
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
