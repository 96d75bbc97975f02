#include "store/sqlite/records.h"
#include "store/sqlite/sqlite.h"

// In the order of their ids, the windows of one dictionary come together.
static void add_windows(struct database *database, struct record_decoder *decoder)
{
	const struct store_query *query = decoder->query;
	CLEANUP(loaded_dictionary_clear) struct loaded_dictionary dictionary = {0};
	CLEANUP(vec_free) struct tallies tallies = {0};
	CLEANUP(cursor_close)
	struct cursor rows = database_select(
		database,
		"SELECT " WINDOW_COLUMNS " FROM windows WHERE id IN "
		"(SELECT id FROM windows WHERE start_ns >= ? AND start_ns < ?) ORDER BY id",
		{sql_time(query->from_ns)}, {sql_time(query->to_ns ?: UINT64_MAX)});
	while (cursor_next(&rows)) {
		tallies.count = 0;
		struct stored_window window = rows_read_window(&rows, &tallies);
		if (window.dictionary != dictionary.id)
			record_decoder_clear(decoder);
		if (!rows_load_dictionary(database, window.dictionary, !query->without_stacks,
					  &dictionary)) {
			database_damaged(database, "dictionary", window.dictionary);
			return;
		}
		decoder->dictionary = dictionary.contents;
		if (!records_decode(decoder, &tallies, window.start_ns, window.end_ns))
			database_damaged(database, "window", window.id);
		database_fail(database, store_query_check(query, decoder->result));
	}
}

struct error *sqlite_query(struct store *base, const struct store_query *query,
			   struct profile *result, UNUSED struct damage *damage)
{
	CLEANUP(record_decoder_clear)
	struct record_decoder decoder = {.query = query, .result = result};
	struct database *database = sqlite_store_of(base)->queries;
	database_begin(database);
	VEC_FOREACH(text, &query->where) {
		struct where *where = NULL;
		database_fail(database, where_parse(*text, &where));
		VEC_PUSH(&decoder.conditions, where);
	}
	add_windows(database, &decoder);
	VEC_FOREACH(where, &decoder.conditions) {
		database_fail(database, where_check(*where));
		where_destroy(*where);
	}
	VEC_FREE(&decoder.conditions);
	return database_end(database);
}

struct error *sqlite_extent(struct store *base, struct store_extent *ret)
{
	struct database *database = sqlite_store_of(base)->main;
	database_begin(database);
	ret->start_ns = database_number(database, "SELECT min(start_ns) FROM windows");
	ret->end_ns = database_number(database,
				      "SELECT end_ns FROM windows ORDER BY start_ns DESC LIMIT 1");
	ret->bytes = database_number(database, "PRAGMA page_count") * PAGE_BYTES;
	return database_end(database);
}
