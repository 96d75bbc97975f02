// Keeping the store within its limits, and rolling old windows up.
#include "base/clock.h"
#include "store/sqlite/sqlite.h"

#define MAX_LOG_BYTES (2 << 20)
#define LOG_INDEX_BYTES (32 << 10)
// Keeps each transaction, and with it the write-ahead log, short.
#define ROLL_UPS_PER_TRANSACTION 16

struct roll_up_tier {
	uint64_t from_span_ns, span_ns;
	unsigned age; // in units of roll_up_after_ns
};

static const struct roll_up_tier tiers[] = {
	{0, 60 * NS_PER_S, 1},
	{60 * NS_PER_S, 600 * NS_PER_S, 4},
};

uint64_t sqlite_log_bytes(const struct sqlite_store *store)
{
	return MIN((store->options.max_bytes ?: UINT64_MAX) / 8, MAX_LOG_BYTES);
}

static void drop_window(struct sqlite_store *store, int64_t id)
{
	struct database *database = store->main;
	int64_t dictionary = database_number(
		database, "DELETE FROM windows WHERE id = ? RETURNING dictionary", {id});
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

// Oldest by arrival, which a clock that was set back does not confuse.
void sqlite_fit_size(struct sqlite_store *store)
{
	struct database *database = store->main;
	uint64_t max_bytes = store->options.max_bytes;
	// A transaction comes on top of a log that is at its limit.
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

// The windows of one span that start in a range, and that every receiver has acknowledged.
#define DUE_WINDOWS \
	"windows INDEXED BY windows_by_span WHERE span_ns = ?1 AND start_ns >= ?2 AND " \
	"start_ns < ?3 AND id <= coalesce((SELECT min(acknowledged) FROM receivers), id)"

// Merges the due windows of the oldest bucket that share a dictionary. False if there are none.
static bool roll_up_bucket(struct database *database, const struct roll_up_tier *tier,
			   uint64_t before_ns)
{
	int64_t first = database_number(
		database, "SELECT id FROM " DUE_WINDOWS " ORDER BY start_ns LIMIT 1",
		{tier->from_span_ns}, {0}, {sql_time(before_ns / tier->span_ns * tier->span_ns)});
	if (!first)
		return false;
	struct stored_window merged = {.id = first};
	merged.start_ns =
		database_number(database, "SELECT start_ns FROM windows WHERE id = ?", {first});
	merged.dictionary =
		database_number(database, "SELECT dictionary FROM windows WHERE id = ?", {first});
	uint64_t bucket_end_ns = (merged.start_ns / tier->span_ns + 1) * tier->span_ns;

	CLEANUP(vec_free) struct tallies tallies = {0};
	CLEANUP(cursor_close)
	struct cursor rows = database_select(database,
					     "DELETE FROM " DUE_WINDOWS
					     " AND dictionary = ?4 RETURNING " WINDOW_COLUMNS,
					     {tier->from_span_ns}, {merged.start_ns},
					     {sql_time(bucket_end_ns)}, {merged.dictionary});
	while (cursor_next(&rows)) {
		uint64_t end_ns = rows_read_window(&rows, &tallies).end_ns;
		merged.end_ns = MAX(merged.end_ns, end_ns);
	}
	rows_add_window(database, &merged, tier->span_ns, &tallies);
	return true;
}

static struct error *roll_up(struct database *database, const struct roll_up_tier *tier,
			     uint64_t before_ns)
{
	struct error *err = NULL;
	for (bool more = true; more && !err;) {
		database_begin(database);
		for (int i = 0; more && i < ROLL_UPS_PER_TRANSACTION; i++)
			more = roll_up_bucket(database, tier, before_ns);
		err = database_end(database);
	}
	return err;
}

struct error *sqlite_maintain(struct store *base, uint64_t now_ns)
{
	struct sqlite_store *store = sqlite_store_of(base);
	uint64_t retention_ns = store->options.retention_ns;
	uint64_t after_ns = store->options.roll_up_after_ns;
	struct error *err = NULL;
	if (retention_ns && retention_ns < now_ns)
		err = expire(store, now_ns - retention_ns);
	for (size_t i = 0; i < ARRAY_SIZE(tiers) && !err; i++)
		if (after_ns && after_ns < now_ns / tiers[i].age)
			err = roll_up(store->main, &tiers[i], now_ns - after_ns * tiers[i].age);
	return err;
}
