#include "store/clickhouse/migrate.h"

#include "base/alloc.h"
#include "store/clickhouse/row_binary.h"
#include "store/clickhouse/schema.h"

#include <errno.h>
#include <inttypes.h>

#define CREATE "CREATE TABLE IF NOT EXISTS"
#define DEFAULT_GRANULARITY 8192
// A table that is being made replicated goes through these names.
#define NEW_SUFFIX "_replicated"
#define OLD_SUFFIX "_unreplicated"

struct migration {
	const struct replica_set *set;
	struct replica *replica;
	struct sql_connection *node;
	struct replica_state before;
};

struct error *migrate_read_version(struct sql_connection *node, const char *database, uint64_t *ret)
{
	CLEANUP(vec_free) struct u64_vec found = {0};
	struct error *err =
		sql_numbers(node, &found, "SELECT max(version) FROM %s.versions", database);
	if (err && err->errnum != ENOENT)
		return err;
	error_discard(err);
	*ret = found.count ? found.items[0] : 0;
	if (*ret <= SCHEMA_VERSION)
		return NULL;
	return error_hint(
		error_create("database %s is from a newer Smolder: its schema has version "
			     "%" PRIu64 ", and this one reads up to %d",
			     database, *ret, SCHEMA_VERSION),
		"upgrade Smolder");
}

static bool is_replicated(const struct migration *migration)
{
	return migration->set->replicas.count > 1;
}

static char *engine_of(const struct migration *migration, const struct table_spec *spec)
{
	const struct replica_set *set = migration->set;
	const char *kind = spec->sums ? "Summing" : "Replacing";
	if (!is_replicated(migration))
		return xasprintf("%sMergeTree(%s)", kind, spec->version ?: "");
	CLEANUP(free)
	char *path = xasprintf("/clickhouse/smolder/%s/%s/%zu/%s", set->cluster, set->database,
			       set->number, spec->name);
	CLEANUP(free) char *name = sql_quote(migration->replica->server.url.host);
	return xasprintf("Replicated%sMergeTree('%s', %s%s%s)", kind, path, name,
			 spec->version ? ", " : "", spec->version ?: "");
}

// Deduplication is off, because ClickHouse would drop a repeated insert even if only a replica that
// is down has the first insert. The tables' keys remove repeats anyway.
static struct error *create_table(const struct migration *migration, const struct table_spec *spec,
				  const char *suffix)
{
	CLEANUP(free) char *engine = engine_of(migration, spec);
	return sql_execute(migration->node,
			   CREATE " %s.%s%s (%s) ENGINE = %s%s%s ORDER BY (%s) "
				  "SETTINGS index_granularity = %u%s",
			   migration->set->database, spec->name, suffix, spec->columns, engine,
			   spec->partition ? " PARTITION BY " : "", spec->partition ?: "",
			   spec->key, spec->granularity ?: DEFAULT_GRANULARITY,
			   is_replicated(migration) ? ", replicated_deduplication_window = 0" : "");
}

struct names {
	VEC_FIELDS(char *)
};

static void cleanup_names(struct names *names)
{
	VEC_FOREACH(name, names)
		free(*name);
	VEC_FREE(names);
}

static void read_name(void *names, struct reader *row)
{
	VEC_PUSH((struct names *)names, row_get_string(row));
}

static struct error *list_partitions(const struct migration *migration, const char *name,
				     const char *suffix, struct names *ret)
{
	return sql_select(migration->node,
			  &(struct sql_select){.read_row = read_name, .context = ret},
			  "SELECT DISTINCT partition_id FROM system.parts "
			  "WHERE database = '%s' AND table = '%s%s' AND active",
			  migration->set->database, name, suffix);
}

// The parts are hard links, so this takes neither time nor room.
static struct error *replicate_table(const struct migration *migration,
				     const struct table_spec *spec)
{
	CLEANUP(free) char *table = xasprintf("%s.%s", migration->set->database, spec->name);
	CLEANUP(names) struct names partitions = {0};
	struct error *err = create_table(migration, spec, NEW_SUFFIX)
				    ?: list_partitions(migration, spec->name, "", &partitions);
	for (size_t i = 0; !err && i < partitions.count; i++)
		err = sql_execute(migration->node,
				  "ALTER TABLE %s" NEW_SUFFIX " ATTACH PARTITION ID '%s' FROM %s",
				  table, partitions.items[i], table);
	return err
		       ?: sql_execute(migration->node,
				      "RENAME TABLE %s TO %s" OLD_SUFFIX ", %s" NEW_SUFFIX " TO %s",
				      table, table, table, table);
}

// Notes in `arrivals` the windows that were stored before the store had roll-ups. Running it twice
// only changes their fingerprints.
static struct error *seed_arrivals(const struct migration *migration)
{
	const char *database = migration->set->database;
	CLEANUP(free) char *id = xasprintf("smolder-%s-%" PRIu64, database, clock_monotonic_ns());
	return sql_execute_long(
		migration->node, id, clock_monotonic_ns() + SQL_LONGEST_NS,
		"INSERT INTO %s.arrivals SELECT day, start_ns - start_ns %% %" PRIu64
		" AS bucket, count(), sum(window_id) FROM %s.windows "
		"GROUP BY day, bucket",
		database, tier_span_ns(TIER_TEN_MINUTES), database);
}

static struct error *ensure_table(const struct migration *migration, enum table table)
{
	const struct table_spec *spec = &schema_tables[table];
	const struct replica_state *before = &migration->before;
	if (before->tables & 1U << table)
		return is_replicated(migration) && !(before->replicated & 1U << table)
			       ? replicate_table(migration, spec)
			       : NULL;
	bool had_windows = before->tables & 1U << TABLE_WINDOWS;
	struct error *err =
		table == TABLE_ROLL_UPS && had_windows ? seed_arrivals(migration) : NULL;
	if (err)
		return err;
	// ClickHouse may have stopped between the two halves of replicate_table's RENAME.
	const char *database = migration->set->database;
	if (is_replicated(migration) && before->tables &&
	    !error_discard(sql_execute(migration->node, "RENAME TABLE %s.%s" NEW_SUFFIX " TO %s.%s",
				       database, spec->name, database, spec->name)))
		return NULL;
	return create_table(migration, spec, "");
}

// The table is dropped one partition at a time, because ClickHouse limits the size of what one
// statement drops.
static struct error *drop_old_table(const struct migration *migration, const char *name)
{
	CLEANUP(free) char *table = xasprintf("%s.%s" OLD_SUFFIX, migration->set->database, name);
	CLEANUP(names) struct names partitions = {0};
	struct error *err = list_partitions(migration, name, OLD_SUFFIX, &partitions);
	for (size_t i = 0; !err && i < partitions.count; i++)
		err = sql_execute(migration->node, "ALTER TABLE %s DROP PARTITION ID '%s'", table,
				  partitions.items[i]);
	return err ?: sql_execute(migration->node, "DROP TABLE IF EXISTS %s", table);
}

// Drops the plain tables whose rows are in replicated tables. For users' own SQL, it also gives
// each table of windows a Distributed table over all shards.
static struct error *finish_tables(const struct migration *migration)
{
	const char *database = migration->set->database, *cluster = migration->set->cluster;
	CLEANUP(names) struct names names = {0};
	struct error *err = sql_select(
		migration->node, &(struct sql_select){.read_row = read_name, .context = &names},
		"SELECT name FROM system.tables WHERE database = '%s'", database);
	for (enum table table = 0; !err && table < TABLE_COUNT; table++) {
		const char *name = schema_tables[table].name;
		bool has_old = false, has_twin = false;
		VEC_FOREACH(other, &names) {
			if (strncmp(*other, name, strlen(name)) != 0)
				continue;
			has_old |= strcmp(*other + strlen(name), OLD_SUFFIX) == 0;
			has_twin |= strcmp(*other + strlen(name), "_all") == 0;
		}
		if (has_old)
			err = drop_old_table(migration, name);
		if (!err && cluster && !has_twin && table < BATCH_TABLE_COUNT &&
		    table != TABLE_ARRIVALS)
			err = sql_execute(migration->node,
					  CREATE " %s.%s_all AS %s.%s "
						 "ENGINE = Distributed('%s', '%s', '%s')",
					  database, name, database, name, cluster, database, name);
	}
	return err;
}

// Each node has its own copy of these two tables, so that they can be read and written without
// Keeper.
static struct error *create_database(const struct migration *migration)
{
	struct sql_connection *node = migration->node;
	const char *database = migration->set->database;
	return sql_execute(node, "CREATE DATABASE IF NOT EXISTS %s", database)
		       ?: sql_execute(node,
				      CREATE " %s.versions (version UInt64) "
					     "ENGINE = ReplacingMergeTree ORDER BY version",
				      database)
		       ?: sql_execute(node,
				      CREATE " %s.layouts (since_ns UInt64, shards UInt64, cluster "
					     "String) ENGINE = ReplacingMergeTree "
					     "ORDER BY (since_ns, shards, cluster)",
				      database);
}

static struct error *migrate_replica(const struct migration *migration)
{
	const char *database = migration->set->database;
	uint64_t version = 0;
	struct error *err = migrate_read_version(migration->node, database, &version);
	if (!err && !version)
		err = create_database(migration);
	for (enum table table = 0; !err && table < TABLE_COUNT; table++)
		err = ensure_table(migration, table);
	err = err ?: finish_tables(migration);
	if (err || version == SCHEMA_VERSION)
		return err;
	return sql_execute(migration->node, "INSERT INTO %s.versions VALUES (%d)", database,
			   SCHEMA_VERSION);
}

static void keep_failure(struct error **kept, struct error *err, const struct replica *replica)
{
	if (err)
		replica_keep_worst(kept, error_wrap(err, "cannot set up the tables on %s",
						    replica->server.url.host));
}

static bool has_own_rows(const struct migration *migration)
{
	return migration->before.tables & ~migration->before.replicated;
}

struct error *migrate_replicas(struct replica_link *link)
{
	struct migration pending[MAX_REPLICAS];
	size_t count = 0;
	bool is_shared = false; // some replica has the shard's replicated tables
	struct error *failure = NULL;
	VEC_FOREACH(replica, &link->set->replicas) {
		if (replica->is_set_up) {
			is_shared = true;
			continue;
		}
		struct migration *next = &pending[count];
		*next = (struct migration){link->set, replica};
		struct error *err = replica_inspect(link, replica, &next->before)
					    ?: replica_connect(link, replica, &next->node);
		is_shared |= !err && next->before.replicated == ALL_TABLES;
		count += !err;
		keep_failure(&failure, err, replica);
	}
	// A new replica must not look complete while the shard's rows are still in another
	// replica's plain tables. So all replicas must answer, and the replicas that have rows are
	// migrated first.
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < count && (is_shared || !failure); i++) {
			if (has_own_rows(&pending[i]) != (pass == 0))
				continue;
			struct error *err = migrate_replica(&pending[i]);
			pending[i].replica->is_set_up = !err;
			keep_failure(&failure, err, pending[i].replica);
		}
	}
	return failure;
}
