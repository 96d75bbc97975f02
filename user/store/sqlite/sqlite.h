// The store in a folder, as its files see one another. docs/agent.md describes the format.
#pragma once

#include "store/backend.h"
#include "store/sqlite/database.h"
#include "store/sqlite/dictionary.h"
#include "store/sqlite/tally.h"

// A dictionary in memory; none while `contents` is NULL.
struct loaded_dictionary {
	int64_t id;
	struct dictionary *contents;
};

struct sqlite_store {
	struct store store;
	struct store_options options;
	char *path;    // of the database
	int folder_fd; // a writer holds its lock
	uint64_t origin;
	struct database *queries; // a connection of their own, so that a long one delays no write
	struct database *main;	  // its transactions also guard what follows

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

// schema.c: checks the version, and for a writer creates the tables. It changes nothing in a
// store that it refuses.
MUST_CHECK struct error *schema_prepare(struct sqlite_store *store);

// The back end's operations: write.c, query.c and maintain.c.
MUST_CHECK struct error *sqlite_write(struct store *base, const struct window *windows,
				      size_t count);
MUST_CHECK struct error *sqlite_query(struct store *base, const struct store_query *query,
				      struct profile *result, struct damage *damage);
MUST_CHECK struct error *sqlite_extent(struct store *base, struct store_extent *ret);
MUST_CHECK struct error *sqlite_maintain(struct store *base, uint64_t now_ns);

// The rest work inside a transaction, and fail it if they fail.

// maintain.c: drops the oldest windows until the store is within its size.
void sqlite_fit_size(struct sqlite_store *store);
// The part of the size limit that the write-ahead log may take.
uint64_t sqlite_log_bytes(const struct sqlite_store *store);

// rows.c: makes `loaded` hold this dictionary, unless it does already. False if it is damaged.
bool rows_load_dictionary(struct database *database, int64_t id, bool with_stacks,
			  struct loaded_dictionary *loaded);
void loaded_dictionary_clear(struct loaded_dictionary *loaded);
#define cleanup_loaded_dictionary_clear loaded_dictionary_clear
// Stores what the dictionary gained since the mark, and gives the bytes that this took.
uint64_t rows_add_dictionary_part(struct database *database, const struct loaded_dictionary *loaded,
				  struct dictionary_mark since);

// The columns that rows_read_window takes.
#define WINDOW_COLUMNS "id, dictionary, start_ns, end_ns, tallies"

struct stored_window {
	int64_t id, dictionary;
	uint64_t start_ns, end_ns;
};

// Appends the row's tallies.
struct stored_window rows_read_window(const struct cursor *row, struct tallies *tallies);
// A zero id takes the next one. `span_ns` is the width of a roll-up, or 0.
void rows_add_window(struct database *database, const struct stored_window *window,
		     uint64_t span_ns, struct tallies *tallies);
