#include "store/sqlite/sqlite.h"

#include <inttypes.h>

#define APPLICATION_ID 0x536d6f6c // "Smol"
// Format 2 lets chunks follow a window's tallies. The tables are those of format 1, but a writer of
// that format would drop the chunks in its roll-ups.
#define FORMAT_VERSION 2

#define DEFINITIONS 10 // of tables, indexes and triggers

static const char tables[] =
	"CREATE TABLE store (origin INTEGER NOT NULL);"
	"INSERT INTO store VALUES (random() | 1);"

	// A dictionary is its parts, in order. It is deleted with its last window.
	"CREATE TABLE dictionary_parts (id INTEGER PRIMARY KEY, dictionary INTEGER NOT NULL,"
	" tags BLOB, stacks BLOB);"
	"CREATE INDEX parts_by_dictionary ON dictionary_parts (dictionary);"

	// The id is the sequence number, and is never used again. A roll-up takes the id and the
	// start of the first window in it, and has its width as `span_ns`.
	"CREATE TABLE windows (id INTEGER PRIMARY KEY AUTOINCREMENT, dictionary INTEGER NOT NULL,"
	" start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, span_ns INTEGER NOT NULL,"
	" tallies BLOB NOT NULL);"
	"CREATE INDEX windows_by_start ON windows (start_ns);"
	"CREATE INDEX windows_by_span ON windows (span_ns, start_ns);"
	"CREATE INDEX windows_by_dictionary ON windows (dictionary);"

	// The runs of other stores' sequence numbers that were written here.
	"CREATE TABLE received (origin INTEGER, first INTEGER, last INTEGER NOT NULL,"
	" newest_ns INTEGER NOT NULL, PRIMARY KEY (origin, first)) WITHOUT ROWID;"

	"CREATE TABLE receivers (name TEXT PRIMARY KEY, acknowledged INTEGER NOT NULL,"
	" dropped INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;"
	"CREATE TRIGGER count_unsent AFTER DELETE ON windows BEGIN"
	" UPDATE receivers SET dropped = dropped + 1 WHERE acknowledged < old.id; END;";

// How many of the statements above are in the file's schema, to the letter.
static int64_t count_known_definitions(struct database *database)
{
	return database_number(database,
			       "SELECT count(*) FROM sqlite_schema WHERE instr(?, sql || ';')",
			       {.text = tables});
}

static struct error *check_version(const struct sqlite_store *store, bool *is_blank,
				   int64_t *ret_version)
{
	struct database *database = store->main;
	database_begin(database);
	int64_t application = database_number(database, "PRAGMA application_id");
	int64_t version = *ret_version = database_number(database, "PRAGMA user_version");
	*is_blank = !database_number(database, "SELECT count(*) FROM sqlite_schema");
	int64_t known = count_known_definitions(database);
	bool is_ours = application == APPLICATION_ID;
	if (store->options.on_damage && !*is_blank && version <= FORMAT_VERSION &&
	    (is_ours ? known < DEFINITIONS : known > DEFINITIONS / 2))
		database_fail_as_damaged(database, "its schema is not as it was written");
	struct error *err = database_end(database);
	if (err || (*is_blank && store->options.writable))
		return err;
	if (!is_ours)
		return error_hint(
			error_create("%s is not a Smolder store", store->path),
			"give the folder in which an agent or a server keeps its windows");
	if (version > FORMAT_VERSION)
		return error_hint(error_create("%s is from a newer Smolder: it has format %" PRId64
					       ", and this one knows format %d",
					       store->path, version, FORMAT_VERSION),
				  "upgrade Smolder, or give another folder with --store");
	return NULL;
}

struct error *schema_create(struct database *database)
{
	return database_configure(database,
				  "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL;"
				  "PRAGMA journal_mode = WAL; BEGIN; %s PRAGMA application_id = %d;"
				  "PRAGMA user_version = %d; COMMIT",
				  PAGE_BYTES, tables, APPLICATION_ID, FORMAT_VERSION);
}

struct error *schema_prepare(struct sqlite_store *store)
{
	bool is_blank;
	int64_t version;
	struct error *err = check_version(store, &is_blank, &version);
	if (!err && is_blank)
		err = schema_create(store->main);
	else if (!err && store->options.writable && version < FORMAT_VERSION)
		err = database_configure(store->main, "PRAGMA user_version = %d", FORMAT_VERSION);
	if (err)
		return err;
	database_begin(store->main);
	store->origin = database_number(store->main, "SELECT origin FROM store");
	if (!store->origin && store->options.on_damage)
		database_fail_as_damaged(store->main, "it has lost its id");
	return database_end(store->main);
}
