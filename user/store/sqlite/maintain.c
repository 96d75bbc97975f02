// Keeps the store within its limits of age and size, and runs the other steps of maintenance.
#include "store/sqlite/sqlite.h"

#define MAX_LOG_BYTES (2 << 20)
#define LOG_INDEX_BYTES (32 << 10)

uint64_t sqlite_log_bytes(const struct sqlite_store *store)
{
	return MIN((store->options.max_bytes ?: UINT64_MAX) / 8, MAX_LOG_BYTES);
}

static void drop_window(struct sqlite_store *store, int64_t id)
{
	struct database *database = store->main;
	int64_t dictionary = rows_delete_window(database, id);
	if (database_number(database, "SELECT 1 FROM windows WHERE dictionary = ? LIMIT 1",
			    {dictionary}))
		return;
	database_run(database, "DELETE FROM dictionary_parts WHERE dictionary = ?", {dictionary});
	if (dictionary == store->current.id)
		loaded_dictionary_clear(&store->current);
}

static uint64_t used_bytes(struct database *database)
{
	return PAGE_BYTES * (database_number(database, "PRAGMA page_count") -
			     database_number(database, "PRAGMA freelist_count"));
}

// Drops the windows in the order of their arrival, which stays right even if a clock was set back.
void sqlite_fit_size(struct sqlite_store *store)
{
	struct database *database = store->main;
	uint64_t max_bytes = store->options.max_bytes;
	// The log may be at its limit when a transaction adds to it, so it gets twice that room.
	uint64_t budget = max_bytes - MIN(max_bytes, 2 * sqlite_log_bytes(store) + LOG_INDEX_BYTES);
	if (!max_bytes ||
	    (uint64_t)database_number(database, "PRAGMA page_count") * PAGE_BYTES <= budget)
		return;
	int64_t oldest;
	while (used_bytes(database) > budget &&
	       (oldest = database_number(database, "SELECT min(id) FROM windows")))
		drop_window(store, oldest);
	database_run(database, "PRAGMA incremental_vacuum");
}

static struct error *expire(struct sqlite_store *store, uint64_t before_ns)
{
	struct database *database = store->main;
	database_begin(database);
	int64_t id;
	while ((id = database_number(database, "SELECT id FROM windows WHERE start_ns < ? LIMIT 1",
				     {sql_time(before_ns)})))
		drop_window(store, id);
	database_run(database, "DELETE FROM received WHERE newest_ns < ?", {sql_time(before_ns)});
	if (used_bytes(database) / PAGE_BYTES <
	    (uint64_t)database_number(database, "PRAGMA freelist_count") * 4)
		database_run(database, "PRAGMA incremental_vacuum");
	return database_end(database);
}

static struct error *run_steps(struct sqlite_store *store, uint64_t now_ns)
{
	uint64_t retention_ns = store->options.retention_ns;
	struct error *err = NULL;
	if (retention_ns && retention_ns < now_ns)
		err = expire(store, now_ns - retention_ns);
	if (!err && store->options.on_damage)
		err = sqlite_check(store);
	return err ?: sqlite_roll_up(store, now_ns);
}

struct error *sqlite_maintain(struct store *base, uint64_t now_ns)
{
	struct sqlite_store *store = sqlite_store_of(base);
	struct error *err = run_steps(store, now_ns);
	// A write or a push may also have met damage since the last round.
	CLEANUP(error_destroy) struct error *damage = database_take_damage(store->main);
	if (!damage || !store->options.on_damage)
		return err;
	error_discard(err);
	return sqlite_replace(store, damage);
}
