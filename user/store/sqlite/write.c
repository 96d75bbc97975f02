#include "base/clock.h"
#include "store/sqlite/records.h"
#include "store/sqlite/sqlite.h"

// The writer holds its dictionary in memory, and starts another when that grows too large. On a
// host with very many stacks it grows further, so that it still serves a run of windows.
#define USUAL_DICTIONARY_MEMORY (2 << 20)
#define MAX_DICTIONARY_MEMORY (64 << 20)
#define MIN_DICTIONARY_AGE_NS (600 * NS_PER_S)
#define MAX_DICTIONARY_AGE_NS (86400 * NS_PER_S)

// A dictionary is deleted only with its last window, so it must stay small compared with both the
// retention and the size limit.
static bool dictionary_is_full(const struct sqlite_store *store, uint64_t now_ns)
{
	const struct store_options *options = &store->options;
	uint64_t start_ns = store->current_start_ns;
	uint64_t age_ns = MAX(now_ns, start_ns) - MIN(now_ns, start_ns);
	size_t memory = dictionary_memory(store->current.contents);
	return memory > MAX_DICTIONARY_MEMORY || age_ns > MAX_DICTIONARY_AGE_NS ||
	       (memory > USUAL_DICTIONARY_MEMORY && age_ns > MIN_DICTIONARY_AGE_NS) ||
	       (options->retention_ns && age_ns > options->retention_ns / 2) ||
	       (options->max_bytes && store->current_bytes > options->max_bytes / 16);
}

// A dictionary compresses far better in one piece than in one part for each window.
void sqlite_seal_dictionary(struct sqlite_store *store)
{
	database_run(store->main, "DELETE FROM dictionary_parts WHERE dictionary = ?",
		     {store->current.id});
	rows_add_dictionary_part(store->main, &store->current, DICTIONARY_START);
	loaded_dictionary_clear(&store->current);
}

// Says whether the dictionary has every id that its windows use. If its last part is lost, new
// entries would take that part's ids and give those windows wrong names.
static bool serves_its_windows(struct database *database, const struct loaded_dictionary *loaded)
{
	CLEANUP(tallies_clear) struct tallies tallies = {0};
	CLEANUP(cursor_close)
	struct cursor rows = database_select(
		database, "SELECT " WINDOW_COLUMNS " FROM windows WHERE dictionary = ?",
		{loaded->id});
	struct dictionary_mark size = dictionary_mark(loaded->contents);
	for (struct stored_window window; cursor_next(&rows);)
		if (rows_read_window(&rows, &window, &tallies) &&
		    !records_fit(&tallies, size, true))
			return false;
	return size.tags;
}

// Loads the latest dictionary after a restart or a failed write. A damaged dictionary is not
// continued.
static void resume_dictionary(struct sqlite_store *store)
{
	struct database *database = store->main;
	int64_t id = database_number(database, "SELECT max(dictionary) FROM windows");
	if (!rows_load_dictionary(database, id, true, &store->current) ||
	    !serves_its_windows(database, &store->current)) {
		loaded_dictionary_clear(&store->current);
		return;
	}
	store->current_start_ns = database_number(
		database, "SELECT start_ns FROM windows WHERE dictionary = ? ORDER BY id LIMIT 1",
		{id});
	store->current_bytes = database_number(database,
					       "SELECT total(length(tags)) + total(length(stacks)) "
					       "FROM dictionary_parts WHERE dictionary = ?",
					       {id});
}

static void prepare_dictionary(struct sqlite_store *store, int64_t id, uint64_t now_ns)
{
	if (!store->current.contents)
		resume_dictionary(store);
	if (store->current.contents && dictionary_is_full(store, now_ns))
		sqlite_seal_dictionary(store);
	if (store->current.contents)
		return;
	// A new dictionary takes the id that its first window is about to get, which no dictionary
	// had before.
	store->current = (struct loaded_dictionary){id, dictionary_create()};
	store->current_start_ns = now_ns;
	store->current_bytes = 0;
}

// Notes a window that comes from another store. It returns false if the window was noted before.
static bool receive(struct database *database, const struct window *window)
{
	int64_t origin = window->id.origin, sequence = window->id.sequence;
	if (sequence <= 0) {
		database_fail(database, error_usage("a window's sequence number is out of range"));
		return false;
	}
	int64_t first = database_number(
		database, "SELECT max(first) FROM received WHERE origin = ? AND first <= ?",
		{origin}, {sequence});
	int64_t last = database_number(database,
				       "SELECT last FROM received WHERE origin = ? AND first = ?",
				       {origin}, {first});
	if (sequence <= last)
		return false;
	database_run(database,
		     "INSERT INTO received VALUES (?1, ?2, ?3, ?4) "
		     "ON CONFLICT DO UPDATE SET last = ?3, newest_ns = max(newest_ns, ?4)",
		     {origin}, {first && last == sequence - 1 ? first : sequence}, {sequence},
		     {sql_time(window->profile->start_ns)});
	return true;
}

static void add_window(struct sqlite_store *store, const struct profile *profile)
{
	int64_t last = database_number(store->main,
				       "SELECT max(coalesce((SELECT seq FROM sqlite_sequence), 0), "
				       "coalesce((SELECT max(id) FROM windows), 0))");
	if (last == INT64_MAX) {
		database_fail_as_damaged(store->main, "its sequence numbers are used up");
		return;
	}
	int64_t id = store->last_sequence = last + 1;
	prepare_dictionary(store, id, profile->start_ns);
	struct dictionary_mark before = dictionary_mark(store->current.contents);
	CLEANUP(tallies_clear) struct tallies tallies = {0};
	records_encode(profile, store->current.contents, &tallies);
	store->current_bytes += rows_add_dictionary_part(store->main, &store->current, before);
	struct stored_window window = {.id = id,
				       .dictionary = store->current.id,
				       .start_ns = profile->start_ns,
				       .end_ns = MAX(profile->start_ns, profile->end_ns)};
	rows_add_window(store->main, &window, 0, &tallies);
}

struct error *sqlite_write(struct store *base, const struct window *windows, size_t count)
{
	struct sqlite_store *store = sqlite_store_of(base);
	database_begin(store->main);
	for (const struct window *window = windows; window < windows + count; window++) {
		bool is_own = !window->id.origin && !window->id.sequence;
		if (is_own || receive(store->main, window))
			add_window(store, window->profile);
	}
	sqlite_fit_size(store);
	// After a rollback, the dictionary in memory would be ahead of the one on disk.
	if (!database_commit(store->main))
		loaded_dictionary_clear(&store->current);
	return database_end(store->main);
}
