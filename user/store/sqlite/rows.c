// Dictionaries and windows, to and from their rows.
#include "store/sqlite/blob.h"
#include "store/sqlite/sqlite.h"

void loaded_dictionary_clear(struct loaded_dictionary *loaded)
{
	dictionary_destroy(TAKE(loaded->contents));
}

bool rows_load_dictionary(struct database *database, int64_t id, bool with_stacks,
			  struct loaded_dictionary *loaded)
{
	if (loaded->contents && loaded->id == id)
		return true;
	loaded_dictionary_clear(loaded);
	CLEANUP(dictionary_destroy) struct dictionary *contents = dictionary_create();
	CLEANUP(vec_free) struct byte_vec buffer = {0};
	CLEANUP(cursor_close)
	struct cursor parts =
		database_select(database,
				"SELECT tags, iif(?2, stacks, NULL) FROM dictionary_parts "
				"WHERE dictionary = ?1 ORDER BY id",
				{id}, {with_stacks});
	while (cursor_next(&parts)) {
		struct reader tags = cursor_blob(&parts, 0), stacks = cursor_blob(&parts, 1);
		if (!dictionary_read_tags(contents, blob_decompress(tags, &buffer)) ||
		    !dictionary_read_stacks(contents, blob_decompress(stacks, &buffer)))
			return false;
	}
	if (database_failed(database))
		return false;
	*loaded = (struct loaded_dictionary){id, TAKE(contents)};
	return true;
}

uint64_t rows_add_dictionary_part(struct database *database, const struct loaded_dictionary *loaded,
				  struct dictionary_mark since)
{
	CLEANUP(vec_free) struct byte_vec tags = {0};
	CLEANUP(vec_free) struct byte_vec stacks = {0};
	dictionary_write_tags(loaded->contents, since, &tags);
	dictionary_write_stacks(loaded->contents, since, &stacks);
	blob_compress(&tags);
	blob_compress(&stacks);
	if (tags.count || stacks.count)
		database_run(database,
			     "INSERT INTO dictionary_parts (dictionary, tags, stacks) "
			     "VALUES (?, ?, ?)",
			     {loaded->id}, {.blob = &tags}, {.blob = &stacks});
	return tags.count + stacks.count;
}

struct stored_window rows_read_window(const struct cursor *row, struct tallies *tallies)
{
	struct stored_window window = {cursor_number(row, 0), cursor_number(row, 1),
				       cursor_number(row, 2), cursor_number(row, 3)};
	CLEANUP(vec_free) struct byte_vec buffer = {0};
	if (!tallies_read(tallies, blob_decompress(cursor_blob(row, 4), &buffer)))
		database_damaged(row->database, "window", window.id);
	return window;
}

void rows_add_window(struct database *database, const struct stored_window *window,
		     uint64_t span_ns, struct tallies *tallies)
{
	CLEANUP(vec_free) struct byte_vec blob = {0};
	tallies_write(tallies, &blob);
	blob_compress(&blob);
	database_run(database,
		     "INSERT INTO windows (" WINDOW_COLUMNS ", span_ns) "
		     "VALUES (nullif(?, 0), ?, ?, ?, ?, ?)",
		     {window->id}, {window->dictionary}, {sql_time(window->start_ns)},
		     {sql_time(window->end_ns)}, {.blob = &blob}, {span_ns});
}
