// Finds damaged windows before a query asks for them, and marks them so that roll-ups skip them.
#include "base/alloc.h"
#include "store/sqlite/records.h"
#include "store/sqlite/sqlite.h"

// At one round a minute, that is 700 MiB a day.
#define BYTES_PER_ROUND (512 << 10)
#define WINDOWS_PER_ROUND 1000

bool check_window(struct checker *checker, const struct cursor *row, struct stored_window *window,
		  struct tallies *tallies)
{
	if (!rows_read_window(row, window, tallies))
		return false;
	if (checker->dictionary != window->dictionary) {
		checker->dictionary = window->dictionary;
		rows_measure_dictionary(row->database, window->dictionary, &checker->size);
	}
	return records_fit(tallies, checker->size, true);
}

void check_mark_damaged(struct sqlite_store *store, const struct stored_window *window,
			struct damage *found)
{
	if (database_number(store->main,
			    "UPDATE windows SET span_ns = ?1 WHERE id = ?2 AND span_ns != ?1 "
			    "RETURNING 1",
			    {SPAN_DAMAGED}, {window->id}))
		damage_add(found, window->start_ns, window->end_ns);
}

void check_report(const struct sqlite_store *store, struct damage *found)
{
	if (!found->windows.count || !store->options.on_damage)
		return;
	CLEANUP(free) char *text = damage_describe(found);
	CLEANUP(error_destroy)
	struct error *warning = error_hint(error_create("in %s, %s", store->path, text),
					   "the other windows are read as usual; check the disk");
	store->options.on_damage(warning);
}

// A damaged index hides parts that are whole, and can go on to hide those of new dictionaries. This
// reads every dictionary, so it runs only once something is found missing.
static void check_index_of_parts(struct database *database)
{
	if (database_number(database,
			    "SELECT count(*) FROM pragma_integrity_check('dictionary_parts') "
			    "WHERE integrity_check != 'ok'"))
		database_fail_as_damaged(database, "an index does not match its dictionaries");
}

// The dictionary in memory is undamaged, so writing it again saves every window that refers to it.
static void check_current_dictionary(struct sqlite_store *store)
{
	if (!store->current.contents)
		return;
	struct dictionary_mark stored, held = dictionary_mark(store->current.contents);
	if (!rows_measure_dictionary(store->main, store->current.id, &stored) ||
	    memcmp(&stored, &held, sizeof(held)) != 0) {
		check_index_of_parts(store->main);
		sqlite_seal_dictionary(store);
	}
}

// Queries find a window through the indexes, so a window without its entries would be left out with
// no warning. Selecting the id makes SQLite read the whole entry, as it does for a query. A damaged
// id can be 0.
static bool is_indexed(struct database *database, const struct stored_window *window)
{
	return database_number(database,
			       "SELECT id | 1 FROM windows INDEXED BY windows_by_start "
			       "WHERE start_ns = ? AND id = ?",
			       {window->start_ns}, {window->id}) &&
	       database_number(database,
			       "SELECT id | 1 FROM windows INDEXED BY windows_by_dictionary "
			       "WHERE dictionary = ? AND id = ?",
			       {window->dictionary}, {window->id});
}

// Goes from the newest window to the oldest, and then starts again.
static void check_next_windows(struct sqlite_store *store, struct damage *found)
{
	struct database *database = store->main;
	struct checker checker = {0};
	CLEANUP(tallies_clear) struct tallies tallies = {0};
	CLEANUP(cursor_close)
	struct cursor rows = database_select(
		database, "SELECT " WINDOW_COLUMNS " FROM windows WHERE id < ? ORDER BY id DESC",
		{store->checked_down_to ?: INT64_MAX});
	for (size_t bytes = 0, count = 0; bytes < BYTES_PER_ROUND && count < WINDOWS_PER_ROUND;
	     count++) {
		if (!cursor_next(&rows)) {
			store->checked_down_to = 0;
			return;
		}
		struct reader blob = cursor_blob(&rows, COLUMN_TALLIES);
		bytes += reader_left(&blob);
		struct stored_window window;
		bool is_whole = check_window(&checker, &rows, &window, &tallies);
		store->checked_down_to = window.id;
		if (!is_indexed(database, &window))
			database_fail_as_damaged(database, "an index lacks a window");
		if (!is_whole)
			check_mark_damaged(store, &window, found);
	}
}

struct error *sqlite_check(struct sqlite_store *store)
{
	CLEANUP(damage_clear) struct damage found = {0};
	database_begin(store->main);
	check_current_dictionary(store);
	check_next_windows(store, &found);
	if (found.windows.count)
		check_index_of_parts(store->main);
	struct error *err = database_end(store->main);
	if (!err)
		check_report(store, &found);
	return err;
}

struct error *sqlite_count_damaged(struct store *base, uint64_t *ret)
{
	struct database *database = sqlite_store_of(base)->main;
	database_begin(database);
	*ret = database_number(database, "SELECT count(*) FROM windows WHERE span_ns = ?",
			       {SPAN_DAMAGED});
	return database_end(database);
}
