#include "store/outbox.h"

#include "base/alloc.h"
#include "base/text.h"
#include "store/levels.h"
#include "store/sqlite/records.h"
#include "store/sqlite/sqlite.h"

#include <inttypes.h>

static bool is_named(const struct string_vec *names, const char *name)
{
	VEC_FOREACH(candidate, names)
		if (text_equals(*candidate, name))
			return true;
	return false;
}

static void forget_others(struct database *database, const struct string_vec *names)
{
	CLEANUP(cursor_close)
	struct cursor known = database_select(database, "SELECT name FROM receivers");
	while (cursor_next(&known)) {
		CLEANUP(free) char *name = xstrdup(cursor_text(&known, 0));
		if (!is_named(names, name))
			database_run(database, "DELETE FROM receivers WHERE name = ?",
				     {.text = name});
	}
}

struct error *outbox_set_receivers(struct store *store, const struct string_vec *names)
{
	struct database *database = sqlite_store_of(store)->main;
	database_begin(database);
	forget_others(database, names);
	VEC_FOREACH(name, names)
		database_run(database,
			     "INSERT OR IGNORE INTO receivers (name, acknowledged) "
			     "SELECT ?, coalesce(max(seq), 0) FROM sqlite_sequence",
			     {.text = *name});
	return database_end(database);
}

static const struct dictionary *find_dictionary(struct sqlite_store *store, int64_t id)
{
	if (store->current.contents && store->current.id == id) {
		loaded_dictionary_clear(&store->backlog);
		return store->current.contents;
	}
	if (!store->backlog.contents || store->backlog.id != id)
		rows_load_dictionary(store->main, id, true, &store->backlog);
	return store->backlog.contents;
}

static struct error *window_is_damaged(const struct sqlite_store *store,
				       const struct stored_window *window)
{
	struct error *err =
		error_create("window %" PRId64 " of %s, from %s, is damaged", window->id,
			     store->path, damage_format_time(window->start_ns).text);
	err->errnum = EBADMSG;
	return err;
}

static void read_next(struct sqlite_store *store, const char *receiver, int64_t after,
		      struct window *ret)
{
	CLEANUP(cursor_close)
	struct cursor row = database_select(
		store->main,
		"SELECT " WINDOW_COLUMNS " FROM windows WHERE id > "
		"(SELECT max(acknowledged, ?) FROM receivers WHERE name = ?) ORDER BY id LIMIT 1",
		{after}, {.text = receiver});
	if (!cursor_next(&row))
		return;
	CLEANUP(tallies_clear) struct tallies tallies = {0};
	struct stored_window window;
	bool is_whole = rows_read_window(&row, &window, &tallies);
	*ret = (struct window){{store->origin, window.id}, profile_create(RESOLUTION_NONE)};
	struct store_query everything = {.all_labels = true, .details = ALL_DETAILS};
	CLEANUP(details_clear) struct details details;
	database_fail(store->main, details_init(&details, &everything, ret->profile));
	CLEANUP(record_decoder_clear)
	struct record_decoder decoder = {
		.dictionary = is_whole ? find_dictionary(store, window.dictionary) : NULL,
		.details = &details};
	if (database_failed(store->main))
		loaded_dictionary_clear(&store->backlog); // it may be incomplete
	else if (!is_whole || !records_decode(&decoder, &tallies, window.start_ns, window.end_ns))
		database_fail(store->main, window_is_damaged(store, &window));
	database_fail(store->main, details_finish(&details));
	levels_average(ret->profile, ret->profile->end_ns - ret->profile->start_ns);
}

struct error *outbox_peek(struct store *store, const char *receiver, uint64_t after_sequence,
			  struct window *ret)
{
	struct database *database = sqlite_store_of(store)->main;
	*ret = (struct window){0};
	database_begin(database);
	read_next(sqlite_store_of(store), receiver, after_sequence, ret);
	struct error *err = database_end(database);
	if (err)
		profile_destroy(TAKE(ret->profile));
	return err;
}

struct error *outbox_acknowledge(struct store *store, const char *receiver, uint64_t sequence)
{
	struct database *database = sqlite_store_of(store)->main;
	database_begin(database);
	database_run(database,
		     "UPDATE receivers SET acknowledged = max(acknowledged, ?) WHERE name = ?",
		     {sequence}, {.text = receiver});
	return database_end(database);
}

struct error *outbox_drop(struct store *store, const char *receiver, uint64_t sequence)
{
	struct database *database = sqlite_store_of(store)->main;
	database_begin(database);
	// A window that has expired meanwhile was already counted as dropped.
	database_run(database,
		     "UPDATE receivers SET acknowledged = ?1, dropped = dropped + "
		     "(SELECT count(*) FROM windows WHERE id = ?1) WHERE name = ?2",
		     {sequence}, {.text = receiver});
	return database_end(database);
}

struct error *outbox_status(struct store *store, const char *receiver, struct outbox_status *ret)
{
	struct database *database = sqlite_store_of(store)->main;
	database_begin(database);
	ret->waiting = database_number(database,
				       "SELECT count(*) FROM windows WHERE id > "
				       "(SELECT acknowledged FROM receivers WHERE name = ?)",
				       {.text = receiver});
	ret->dropped = database_number(database, "SELECT dropped FROM receivers WHERE name = ?",
				       {.text = receiver});
	return database_end(database);
}
