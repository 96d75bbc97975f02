// Declares what the files of the SQLite back end share with each other; docs/agent.md describes its
// format. Nothing outside this folder includes it. Any thread may run these functions, since a
// transaction excludes the others.
#pragma once

#include "store/backend.h"
#include "store/sqlite/database.h"
#include "store/sqlite/dictionary.h"
#include "store/sqlite/tally.h"

#define FILE_NAME "smolder.db"
// The `span_ns` of a window that the writer has found damaged. No roll-up selects it.
#define SPAN_DAMAGED (-1)

// A dictionary in memory; none while `contents` is NULL.
struct loaded_dictionary {
	int64_t id;
	struct dictionary *contents;
};

struct sqlite_store {
	struct store store;
	struct store_options options;
	char *path;		  // of the database
	int folder_fd;		  // a writer holds a lock on this folder
	uint64_t replaced_ns;	  // monotonic; when a damaged file was last set aside, or 0
	struct database *queries; // a separate connection, so that a long query delays no write
	struct database *main;	  // its transactions also guard what follows

	uint64_t origin;
	int64_t last_sequence;	 // that this writer has used
	int64_t checked_down_to; // the id at which sqlite_check goes on, or 0 for the newest
	struct loaded_dictionary current; // to which new windows add
	uint64_t current_start_ns;	  // of its first window
	uint64_t current_bytes;		  // on disk
	struct loaded_dictionary backlog; // an older one, while the outbox sends its windows
};

static inline struct sqlite_store *sqlite_store_of(struct store *store)
{
	return (struct sqlite_store *)store;
}

// SQLite's integers are signed.
static inline int64_t sql_time(uint64_t ns)
{
	return MIN(ns, INT64_MAX);
}

// sqlite.c: opens a connection to the store's file. It may set `ret` even if it fails.
MUST_CHECK struct error *sqlite_connect(const struct sqlite_store *store,
					enum database_access access, struct database **ret);

// schema.c: checks the version, and for a writer creates or migrates the tables. It changes nothing
// in a store that it refuses.
MUST_CHECK struct error *schema_prepare(struct sqlite_store *store);
MUST_CHECK struct error *schema_create(struct database *database);

// The back end's operations: write.c, query.c, maintain.c and check.c.
MUST_CHECK struct error *sqlite_write(struct store *base, const struct window *windows,
				      size_t count);
MUST_CHECK struct error *sqlite_query(struct store *base, const struct store_query *query,
				      struct profile *result, struct damage *damage);
MUST_CHECK struct error *sqlite_extent(struct store *base, struct store_extent *ret);
MUST_CHECK struct error *sqlite_maintain(struct store *base, uint64_t now_ns);
MUST_CHECK struct error *sqlite_count_damaged(struct store *base, uint64_t *ret);

// The steps of maintenance: roll_up.c, check.c and replace.c. `cause` says how the damage showed.
MUST_CHECK struct error *sqlite_roll_up(struct sqlite_store *store, uint64_t now_ns);
MUST_CHECK struct error *sqlite_check(struct sqlite_store *store);
MUST_CHECK struct error *sqlite_replace(struct sqlite_store *store, const struct error *cause);

// The remaining functions work inside a transaction, and fail the transaction if they fail.

// maintain.c: drops the oldest windows until the store is within its size.
void sqlite_fit_size(struct sqlite_store *store);
// The part of the size limit that the write-ahead log may take.
uint64_t sqlite_log_bytes(const struct sqlite_store *store);

// write.c: stores the current dictionary again in one piece. Later windows get a new dictionary.
void sqlite_seal_dictionary(struct sqlite_store *store);
// salvage.c: copies from `store->main` into `fresh`, and gives the number of whole windows.
size_t sqlite_salvage(const struct sqlite_store *store, struct database *fresh, bool with_windows,
		      struct damage *lost);

// rows.c: loads this dictionary into `loaded`. If the dictionary is damaged, it returns false and
// loads the parts before the damage, which are all that the earlier windows need.
bool rows_load_dictionary(struct database *database, int64_t id, bool with_stacks,
			  struct loaded_dictionary *loaded);
// Gives the size of what rows_load_dictionary would load.
bool rows_measure_dictionary(struct database *database, int64_t id, struct dictionary_mark *ret);
void loaded_dictionary_clear(struct loaded_dictionary *loaded);
#define cleanup_loaded_dictionary_clear loaded_dictionary_clear
// Stores what the dictionary gained since the mark, and gives the bytes that this took.
uint64_t rows_add_dictionary_part(struct database *database, const struct loaded_dictionary *loaded,
				  struct dictionary_mark since);

// The columns that rows_read_window takes.
#define WINDOW_COLUMNS "id, dictionary, start_ns, end_ns, tallies"
#define COLUMN_TALLIES 4

struct stored_window {
	int64_t id, dictionary;
	uint64_t start_ns, end_ns;
};

// Sets `window` and replaces the tallies. It returns false if the row is damaged.
bool rows_read_window(const struct cursor *row, struct stored_window *window,
		      struct tallies *tallies);
// `span_ns` is the width of a roll-up, or 0.
void rows_add_window(struct database *database, const struct stored_window *window,
		     uint64_t span_ns, struct tallies *tallies);
// Does what rows_add_window does, for tallies that are already a blob.
void rows_insert_window(struct database *database, const struct stored_window *window,
			int64_t span_ns, const struct byte_vec *blob);
// Deletes the window, and returns the id of its dictionary.
int64_t rows_delete_window(struct database *database, int64_t id);

// check.c. A checker remembers the size of one dictionary for one transaction. Zero-initialise it.
struct checker {
	int64_t dictionary;
	struct dictionary_mark size;
};

// Does what rows_read_window does, but a window also counts as damaged if its dictionary lacks an
// id that the window uses.
bool check_window(struct checker *checker, const struct cursor *row, struct stored_window *window,
		  struct tallies *tallies);
// Marks the window, and adds it to `found` unless it was marked before.
void check_mark_damaged(struct sqlite_store *store, const struct stored_window *window,
			struct damage *found);
// Passes a warning to `on_damage` if there are windows in `found`. It needs no transaction.
void check_report(const struct sqlite_store *store, struct damage *found);
