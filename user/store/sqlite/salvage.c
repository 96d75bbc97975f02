// Copies what can still be read from a database file whose structure is damaged into a new one.
#include "base/map.h"
#include "store/sqlite/blob.h"
#include "store/sqlite/sqlite.h"

// The damage may hide the newest windows, whose sequence numbers receivers have seen already.
#define SEQUENCE_GAP (1LL << 32)

// In this file, a statement that fails on the old database just has no more rows.
static bool next_row(struct cursor *rows)
{
	if (cursor_next(rows))
		return true;
	error_discard(database_take_failure(rows->database));
	return false;
}

// Adds the first column of each row as a key, with the second as its value unless it has one.
static void list_rows(struct database *old, const char *sql, struct map *found)
{
	CLEANUP(cursor_close) struct cursor rows = database_select(old, sql);
	while (next_row(&rows)) {
		union map_value *value = map_insert(found, cursor_number(&rows, 0));
		value->number = value->number ?: (uint64_t)cursor_number(&rows, 1);
	}
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Rows that are inserted in the order of their ids fill their pages.
static struct u64_vec sorted_ids(const struct map *rows)
{
	struct u64_vec ids = {0};
	MAP_FOREACH(entry, rows)
		VEC_PUSH(&ids, entry->key);
	VEC_SORT(&ids, compare_ids);
	return ids;
}

static struct byte_vec borrow_blob(const struct cursor *row, int column)
{
	struct reader blob = cursor_blob(row, column);
	return (struct byte_vec){(uint8_t *)blob.at, reader_left(&blob)};
}

static void copy_part(struct database *old, struct database *fresh, int64_t id, int64_t dictionary)
{
	CLEANUP(cursor_close)
	struct cursor row = database_select(
		old, "SELECT tags, stacks FROM dictionary_parts WHERE id = ?", {id});
	struct byte_vec tags = {(uint8_t *)"?", 1}, stacks = tags; // which read as damaged
	if (next_row(&row)) {
		tags = borrow_blob(&row, 0);
		stacks = borrow_blob(&row, 1);
	}
	database_run(fresh, "INSERT INTO dictionary_parts VALUES (?, ?, ?, ?)", {id}, {dictionary},
		     {.blob = &tags}, {.blob = &stacks});
}

static void copy_dictionaries(struct database *old, struct database *fresh)
{
	CLEANUP(map_clear) struct map parts = {0};
	list_rows(old, "SELECT id, dictionary FROM dictionary_parts NOT INDEXED", &parts);
	list_rows(old, "SELECT id, dictionary FROM dictionary_parts INDEXED BY parts_by_dictionary",
		  &parts);
	CLEANUP(vec_free) struct u64_vec ids = sorted_ids(&parts);
	VEC_FOREACH(id, &ids)
		copy_part(old, fresh, *id, map_find(&parts, *id)->number);
}

// A window that cannot be read leaves an empty row, so that queries still say that it is missing.
static void copy_window(struct database *old, struct database *fresh, int64_t id, uint64_t start_ns,
			struct damage *lost)
{
	CLEANUP(tallies_clear) struct tallies tallies = {0};
	CLEANUP(cursor_close)
	struct cursor row = database_select(
		old, "SELECT " WINDOW_COLUMNS ", span_ns FROM windows WHERE id = ?", {id});
	struct stored_window window;
	if (next_row(&row) && rows_read_window(&row, &window, &tallies) &&
	    (window.start_ns == start_ns || blob_has_context(cursor_blob(&row, COLUMN_TALLIES)))) {
		struct byte_vec blob = borrow_blob(&row, COLUMN_TALLIES);
		rows_insert_window(fresh, &window, cursor_number(&row, COLUMN_TALLIES + 1), &blob);
		return;
	}
	rows_insert_window(fresh, &(struct stored_window){id, 0, start_ns, start_ns}, SPAN_DAMAGED,
			   &(struct byte_vec){(uint8_t *)"", 0});
	damage_add(lost, start_ns, start_ns);
}

// Each way of listing the windows stops at its first damaged page, so all three are tried.
static size_t copy_windows(struct database *old, struct database *fresh, struct damage *lost)
{
	CLEANUP(map_clear) struct map windows = {0};
	list_rows(old, "SELECT id, start_ns FROM windows INDEXED BY windows_by_start", &windows);
	list_rows(old, "SELECT id, start_ns FROM windows INDEXED BY windows_by_span", &windows);
	list_rows(old, "SELECT id, start_ns FROM windows NOT INDEXED", &windows);
	CLEANUP(vec_free) struct u64_vec ids = sorted_ids(&windows);
	VEC_FOREACH(id, &ids)
		copy_window(old, fresh, *id, map_find(&windows, *id)->number, lost);
	return ids.count - lost->windows.count;
}

static void copy_outbox(struct database *old, struct database *fresh)
{
	CLEANUP(cursor_close)
	struct cursor rows =
		database_select(old, "SELECT name, acknowledged, dropped FROM receivers");
	while (next_row(&rows))
		database_run(fresh, "INSERT OR IGNORE INTO receivers VALUES (?, ?, ?)",
			     {.text = cursor_text(&rows, 0)}, {cursor_number(&rows, 1)},
			     {cursor_number(&rows, 2)});
}

static void copy_received(struct database *old, struct database *fresh)
{
	CLEANUP(cursor_close)
	struct cursor rows =
		database_select(old, "SELECT origin, first, last, newest_ns FROM received");
	while (next_row(&rows))
		database_run(fresh, "INSERT OR IGNORE INTO received VALUES (?, ?, ?, ?)",
			     {cursor_number(&rows, 0)}, {cursor_number(&rows, 1)},
			     {cursor_number(&rows, 2)}, {cursor_number(&rows, 3)});
}

// With the same origin, a window that was sent but not yet acknowledged still counts once.
static void continue_sequence(const struct sqlite_store *store, struct database *fresh)
{
	struct database *old = store->main;
	int64_t origin = database_number(old, "SELECT origin FROM store");
	int64_t last = database_number(old, "SELECT seq FROM sqlite_sequence");
	if (!error_discard(database_take_failure(old)) && origin && last)
		database_run(fresh, "UPDATE store SET origin = ?", {origin});
	last = MAX(last, store->last_sequence);
	database_run(fresh, "DELETE FROM sqlite_sequence");
	database_run(fresh, "INSERT INTO sqlite_sequence VALUES ('windows', ?)",
		     {MIN(last, INT64_MAX / 2) + SEQUENCE_GAP});
}

size_t sqlite_salvage(const struct sqlite_store *store, struct database *fresh, bool with_windows,
		      struct damage *lost)
{
	struct database *old = store->main;
	error_discard(database_take_failure(old));
	size_t saved = with_windows ? copy_windows(old, fresh, lost) : 0;
	if (saved)
		copy_dictionaries(old, fresh);
	copy_outbox(old, fresh);
	copy_received(old, fresh);
	continue_sequence(store, fresh);
	return saved;
}
