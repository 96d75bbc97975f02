#include "store/sqlite/records.h"
#include "store/sqlite/sqlite.h"

// A query goes on after a damaged page, and loses only the rows on that page.
static void pass_over_damage(struct database *database)
{
	struct error *err = database_take_failure(database);
	if (err && err->errnum == DATABASE_DAMAGED)
		error_discard(err);
	else
		database_fail(database, err);
}

struct window_reader {
	struct database *database;
	struct record_decoder *decoder;
	struct loaded_dictionary dictionary;
	struct tallies tallies;
};

static void cleanup_window_reader(struct window_reader *reader)
{
	loaded_dictionary_clear(&reader->dictionary);
	tallies_clear(&reader->tallies);
}

// `listed` has the id and the start that the index gives, and gains its end if the row has one.
// It returns false if the window is damaged.
static bool add_window(struct window_reader *reader, struct stored_window *listed)
{
	struct record_decoder *decoder = reader->decoder;
	CLEANUP(cursor_close)
	struct cursor row = database_select(reader->database,
					    "SELECT " WINDOW_COLUMNS " FROM windows WHERE id = ?",
					    {listed->id});
	struct stored_window window = {0};
	bool is_whole = cursor_next(&row) && rows_read_window(&row, &window, &reader->tallies);
	listed->end_ns = window.end_ns;
	if (!is_whole || window.start_ns != listed->start_ns)
		return false;
	if (!reader->dictionary.contents || reader->dictionary.id != window.dictionary) {
		record_decoder_clear(decoder);
		rows_load_dictionary(reader->database, window.dictionary,
				     !decoder->details->query->without_stacks, &reader->dictionary);
		decoder->dictionary = reader->dictionary.contents;
	}
	return records_decode(decoder, &reader->tallies, window.start_ns, window.end_ns);
}

// In the order of their ids, the windows of one dictionary come together.
static void add_windows(struct database *database, struct record_decoder *decoder,
			struct damage *damage)
{
	const struct store_query *query = decoder->details->query;
	CLEANUP(window_reader) struct window_reader reader = {database, decoder};
	CLEANUP(cursor_close)
	struct cursor index =
		database_select(database,
				"SELECT id, start_ns FROM windows INDEXED BY windows_by_start "
				"WHERE start_ns >= ? AND start_ns < ? ORDER BY id",
				{sql_time(query->from_ns)}, {sql_time(query->to_ns ?: UINT64_MAX)});
	while (cursor_next(&index)) {
		struct stored_window listed = {cursor_number(&index, 0),
					       .start_ns = cursor_number(&index, 1)};
		if (!add_window(&reader, &listed))
			damage_add(damage, listed.start_ns, listed.end_ns);
		pass_over_damage(database);
		database_fail(database, store_query_check(query, decoder->details->result));
	}
}

struct error *sqlite_query(struct store *base, const struct store_query *query,
			   struct profile *result, struct damage *damage)
{
	CLEANUP(details_clear) struct details details;
	struct error *err = details_init(&details, query, result);
	if (err)
		return err;
	CLEANUP(record_decoder_clear) struct record_decoder decoder = {.details = &details};
	struct database *database = sqlite_store_of(base)->queries;
	database_begin(database);
	add_windows(database, &decoder, damage);
	database_fail(database, details_finish(&details));
	return database_end(database);
}

struct error *sqlite_extent(struct store *base, struct store_extent *ret)
{
	struct database *database = sqlite_store_of(base)->main;
	database_begin(database);
	ret->start_ns = database_number(database, "SELECT min(start_ns) FROM windows");
	int64_t newest =
		database_number(database, "SELECT id FROM windows ORDER BY start_ns DESC LIMIT 1");
	ret->end_ns = database_number(database, "SELECT max(start_ns) FROM windows");
	if (!database_failed(database)) {
		uint64_t end_ns = database_number(
			database, "SELECT end_ns FROM windows WHERE id = ?", {newest});
		ret->end_ns = MAX(ret->end_ns, end_ns);
		pass_over_damage(database);
	}
	ret->bytes = database_number(database, "PRAGMA page_count") * PAGE_BYTES;
	return database_end(database);
}
