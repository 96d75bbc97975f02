// Turns dictionaries and windows into their rows and back.
#include "base/hash.h"
#include "store/sqlite/blob.h"
#include "store/sqlite/sqlite.h"

void loaded_dictionary_clear(struct loaded_dictionary *loaded)
{
	dictionary_destroy(TAKE(loaded->contents));
}

// The ids in a part follow from those before it, so a part is bound to its place in its dictionary.
static uint64_t tags_context(int64_t id, struct dictionary_mark before)
{
	uint64_t place[] = {id, before.tags};
	return hash_bytes(place, sizeof(place));
}

static uint64_t stacks_context(int64_t id, struct dictionary_mark before)
{
	uint64_t place[] = {id, before.frames, before.nodes};
	return hash_bytes(place, sizeof(place));
}

// Tags and stacks are two columns of parts, which are read alike.
struct part_column {
	uint64_t (*context)(int64_t id, struct dictionary_mark before);
	void (*measure)(struct dictionary_mark *size, struct reader part);
	bool (*read)(struct dictionary *dictionary, struct reader part);
};

static const struct part_column part_columns[] = {
	{tags_context, dictionary_measure_tags, dictionary_read_tags},
	{stacks_context, dictionary_measure_stacks, dictionary_read_stacks},
};

// Reads the undamaged parts into `*contents`, unless that is NULL. It returns whether all parts
// were undamaged.
static bool read_parts(struct database *database, int64_t id, bool with_stacks,
		       struct dictionary **contents, struct dictionary_mark *size)
{
	*size = DICTIONARY_START;
	bool has_gap[ARRAY_SIZE(part_columns)] = {0};
	CLEANUP(vec_free) struct byte_vec buffer = {0};
	CLEANUP(cursor_close)
	struct cursor parts =
		database_select(database,
				"SELECT tags, iif(?2, stacks, NULL) FROM dictionary_parts "
				"WHERE dictionary = ?1 ORDER BY id",
				{id}, {with_stacks});
	while (cursor_next(&parts)) {
		for (size_t i = 0; i < ARRAY_SIZE(part_columns); i++) {
			const struct part_column *column = &part_columns[i];
			struct reader blob = cursor_blob(&parts, i);
			if (has_gap[i] && !blob_has_context(blob))
				continue;
			struct reader part =
				blob_decompress(blob, column->context(id, *size), &buffer);
			has_gap[i] |= part.failed;
			if (part.failed)
				continue;
			column->measure(size, part);
			if (contents && !column->read(*contents, part)) {
				dictionary_destroy(*contents); // it holds half of that part
				*contents = dictionary_create();
				return false;
			}
		}
	}
	return !has_gap[0] && !has_gap[1] && !database_failed(database);
}

bool rows_load_dictionary(struct database *database, int64_t id, bool with_stacks,
			  struct loaded_dictionary *loaded)
{
	loaded_dictionary_clear(loaded);
	*loaded = (struct loaded_dictionary){id, dictionary_create()};
	return read_parts(database, id, with_stacks, &loaded->contents,
			  &(struct dictionary_mark){0});
}

bool rows_measure_dictionary(struct database *database, int64_t id, struct dictionary_mark *ret)
{
	return read_parts(database, id, true, NULL, ret);
}

uint64_t rows_add_dictionary_part(struct database *database, const struct loaded_dictionary *loaded,
				  struct dictionary_mark since)
{
	CLEANUP(vec_free) struct byte_vec tags = {0};
	CLEANUP(vec_free) struct byte_vec stacks = {0};
	dictionary_write_tags(loaded->contents, since, &tags);
	dictionary_write_stacks(loaded->contents, since, &stacks);
	blob_compress(&tags, tags_context(loaded->id, since));
	blob_compress(&stacks, stacks_context(loaded->id, since));
	if (tags.count || stacks.count)
		database_run(database,
			     "INSERT INTO dictionary_parts (dictionary, tags, stacks) "
			     "VALUES (?, ?, ?)",
			     {loaded->id}, {.blob = &tags}, {.blob = &stacks});
	return tags.count + stacks.count;
}

// The context covers the window's length but not its start. So damage to either time is noticed,
// but both times can be moved together to correct a wrong clock.
static uint64_t window_context(const struct stored_window *window)
{
	uint64_t fields[] = {window->id, window->dictionary,
			     (uint64_t)sql_time(window->end_ns) - sql_time(window->start_ns)};
	return hash_bytes(fields, sizeof(fields));
}

bool rows_read_window(const struct cursor *row, struct stored_window *window,
		      struct tallies *tallies)
{
	*window = (struct stored_window){cursor_number(row, 0), cursor_number(row, 1),
					 cursor_number(row, 2), cursor_number(row, 3)};
	tallies->count = tallies->chunks.count = 0;
	CLEANUP(vec_free) struct byte_vec buffer = {0};
	return window->start_ns <= window->end_ns && window->end_ns <= INT64_MAX &&
	       tallies_read(tallies, blob_decompress(cursor_blob(row, COLUMN_TALLIES),
						     window_context(window), &buffer));
}

void rows_insert_window(struct database *database, const struct stored_window *window,
			int64_t span_ns, const struct byte_vec *blob)
{
	database_run(database,
		     "INSERT INTO windows (" WINDOW_COLUMNS ", span_ns) VALUES (?, ?, ?, ?, ?, ?)",
		     {window->id}, {window->dictionary}, {sql_time(window->start_ns)},
		     {sql_time(window->end_ns)}, {.blob = blob}, {span_ns});
}

void rows_add_window(struct database *database, const struct stored_window *window,
		     uint64_t span_ns, struct tallies *tallies)
{
	CLEANUP(vec_free) struct byte_vec blob = {0};
	tallies_write(tallies, &blob);
	blob_compress(&blob, window_context(window));
	rows_insert_window(database, window, span_ns, &blob);
}

int64_t rows_delete_window(struct database *database, int64_t id)
{
	CLEANUP(cursor_close)
	struct cursor row = database_select(
		database, "DELETE FROM windows WHERE id = ? RETURNING dictionary", {id});
	if (!cursor_next(&row)) {
		database_fail_as_damaged(database, "an index names a window that is not there");
		return 0;
	}
	int64_t dictionary = cursor_number(&row, 0);
	cursor_next(&row);
	return dictionary;
}
