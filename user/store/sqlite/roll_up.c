// Merges old windows into longer ones. A damaged window is marked and stays as it is.
#include "base/clock.h"
#include "store/sqlite/sqlite.h"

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

struct roll_up {
	struct sqlite_store *store;
	const struct roll_up_tier *tier;
	uint64_t before_ns;
	struct checker checker;
	struct damage found;
};

// The windows of one span that start in a range, and that every receiver has acknowledged.
#define DUE_WINDOWS \
	"windows INDEXED BY windows_by_span WHERE span_ns = ?1 AND start_ns >= ?2 AND " \
	"start_ns < ?3 AND id <= coalesce((SELECT min(acknowledged) FROM receivers), id)"

struct bucket {
	VEC(struct stored_window) whole, damaged;
	struct tallies tallies; // of the whole ones
};

static void cleanup_bucket(struct bucket *bucket)
{
	VEC_FREE(&bucket->whole);
	VEC_FREE(&bucket->damaged);
	tallies_clear(&bucket->tallies);
}

// Reads the due windows of the oldest bucket that share a dictionary.
static void read_bucket(struct roll_up *roll_up, struct bucket *bucket)
{
	struct database *database = roll_up->store->main;
	const struct roll_up_tier *tier = roll_up->tier;
	CLEANUP(cursor_close)
	struct cursor first = database_select(
		database,
		"SELECT start_ns, dictionary FROM " DUE_WINDOWS " ORDER BY start_ns LIMIT 1",
		{tier->from_span_ns}, {0},
		{sql_time(roll_up->before_ns / tier->span_ns * tier->span_ns)});
	if (!cursor_next(&first))
		return;
	uint64_t start_ns = cursor_number(&first, 0);
	CLEANUP(cursor_close)
	struct cursor rows =
		database_select(database,
				"SELECT " WINDOW_COLUMNS " FROM " DUE_WINDOWS
				" AND CAST(dictionary AS INTEGER) IS ?4 ORDER BY start_ns",
				{tier->from_span_ns}, {start_ns},
				{sql_time((start_ns / tier->span_ns + 1) * tier->span_ns)},
				{cursor_number(&first, 1)});
	CLEANUP(tallies_clear) struct tallies tallies = {0};
	while (cursor_next(&rows)) {
		struct stored_window window;
		if (check_window(&roll_up->checker, &rows, &window, &tallies)) {
			VEC_PUSH(&bucket->whole, window);
			VEC_APPEND(&bucket->tallies, tallies.items, tallies.count);
			VEC_APPEND(&bucket->tallies.chunks, tallies.chunks.items,
				   tallies.chunks.count);
		} else {
			VEC_PUSH(&bucket->damaged, window);
		}
	}
	if (!bucket->whole.count && !bucket->damaged.count)
		database_fail_as_damaged(database, "an index does not match its windows");
}

// False if no window was due.
static bool roll_up_bucket(struct roll_up *roll_up)
{
	struct database *database = roll_up->store->main;
	CLEANUP(bucket) struct bucket bucket = {0};
	read_bucket(roll_up, &bucket);
	size_t marked = roll_up->found.windows.count;
	VEC_FOREACH(window, &bucket.damaged)
		check_mark_damaged(roll_up->store, window, &roll_up->found);
	if (roll_up->found.windows.count - marked != bucket.damaged.count)
		database_fail_as_damaged(database, "an index does not match its windows");
	if (!bucket.whole.count)
		return bucket.damaged.count;
	struct stored_window merged = bucket.whole.items[0];
	VEC_FOREACH(window, &bucket.whole) {
		merged.end_ns = MAX(merged.end_ns, window->end_ns);
		rows_delete_window(database, window->id);
	}
	rows_add_window(database, &merged, roll_up->tier->span_ns, &bucket.tallies);
	return true;
}

static struct error *roll_up_tier(struct roll_up roll_up, uint64_t deadline_ns)
{
	struct database *database = roll_up.store->main;
	struct error *err;
	bool more = true;
	do {
		database_begin(database);
		for (int i = 0; more && i < ROLL_UPS_PER_TRANSACTION; i++)
			more = roll_up_bucket(&roll_up);
		err = database_end(database);
		if (!err)
			check_report(roll_up.store, &roll_up.found);
		damage_clear(&roll_up.found);
		roll_up.checker = (struct checker){0}; // a write may make the dictionary grow
	} while (more && !err && clock_monotonic_ns() < deadline_ns);
	return err;
}

struct error *sqlite_roll_up(struct sqlite_store *store, uint64_t now_ns)
{
	uint64_t after_ns = store->options.roll_up_after_ns;
	uint64_t budget_ns = store->options.maintenance_budget_ns;
	uint64_t deadline_ns = budget_ns ? clock_monotonic_ns() + budget_ns : UINT64_MAX;
	struct error *err = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(tiers) && !err; i++)
		if (after_ns && after_ns < now_ns / tiers[i].age)
			err = roll_up_tier((struct roll_up){store, &tiers[i],
							    now_ns - after_ns * tiers[i].age},
					   deadline_ns);
	return err;
}
