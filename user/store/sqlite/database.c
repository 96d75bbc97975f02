#include "store/sqlite/database.h"

#include "base/alloc.h"
#include "base/map.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sqlite3.h>

enum {
	// The only wait of the writer is for readers to leave the log, and that can be put off.
	WRITER_PATIENCE_MS = 500,
	READER_PATIENCE_MS = 10000,
	LOG_FRAME_BYTES = PAGE_BYTES + 24
};

struct database {
	sqlite3 *handle;
	const char *path;
	struct map statements; // by the address of their text
	uint64_t max_log_bytes;
	pthread_mutex_t mutex;
	struct error *failure;
};

static struct error *with_damage_hint(struct error *err)
{
	return error_hint(err, "move the store's folder away, and Smolder starts a new one");
}

static struct error *last_error(const struct database *database)
{
	int code = sqlite3_errcode(database->handle);
	int errnum = code == SQLITE_IOERR ? sqlite3_system_errno(database->handle) : 0;
	if (code == SQLITE_FULL || errnum == ENOSPC || errnum == EDQUOT)
		return error_hint(error_create("cannot write %s: the disk is full", database->path),
				  "free some space, or lower --max-size");
	if (errnum)
		return error_errno(errnum, "cannot use %s", database->path);
	struct error *err =
		error_create("cannot use %s: %s", database->path, sqlite3_errmsg(database->handle));
	return code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? with_damage_hint(err) : err;
}

struct error *database_open(const char *path, bool writable, struct database **ret)
{
	struct database *database = xcalloc(1, sizeof(*database));
	*database = (struct database){.path = path, .mutex = PTHREAD_MUTEX_INITIALIZER};
	int flags = (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
		    SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_NOFOLLOW;
	if (sqlite3_open_v2(path, &database->handle, flags, NULL) != SQLITE_OK) {
		struct error *err = last_error(database);
		database_close(database);
		return err;
	}
	sqlite3_busy_timeout(database->handle, writable ? WRITER_PATIENCE_MS : READER_PATIENCE_MS);
	*ret = database;
	return NULL;
}

void database_close(struct database *database)
{
	if (!database)
		return;
	MAP_FOREACH(entry, &database->statements)
		sqlite3_finalize(entry->value.pointer);
	map_clear(&database->statements);
	sqlite3_close(database->handle);
	free(database);
}

struct error *database_configure(struct database *database, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *script = xvasprintf(format, arguments);
	va_end(arguments);
	int code = sqlite3_exec(database->handle, script, NULL, NULL, NULL);
	return code == SQLITE_OK ? NULL : last_error(database);
}

static int after_commit(void *context, sqlite3 *handle, const char *name, int log_frames)
{
	const struct database *database = context;
	if ((uint64_t)log_frames * LOG_FRAME_BYTES > database->max_log_bytes)
		sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	return SQLITE_OK; // the commit stands, even if the log could not be emptied
}

void database_limit_log(struct database *database, uint64_t bytes)
{
	database->max_log_bytes = bytes;
	sqlite3_wal_hook(database->handle, after_commit, database);
}

void database_begin(struct database *database)
{
	pthread_mutex_lock(&database->mutex);
	database_run(database, "BEGIN");
}

bool database_commit(struct database *database)
{
	if (!sqlite3_get_autocommit(database->handle))
		database_run(database, "COMMIT");
	if (!sqlite3_get_autocommit(database->handle))
		sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
	return !database->failure;
}

struct error *database_end(struct database *database)
{
	database_commit(database);
	struct error *err = TAKE(database->failure);
	pthread_mutex_unlock(&database->mutex);
	return err;
}

void database_fail(struct database *database, struct error *err)
{
	if (database->failure)
		error_discard(err);
	else
		database->failure = err;
}

void database_damaged(struct database *database, const char *what, int64_t id)
{
	struct error *err =
		error_create("%s %" PRId64 " of %s is damaged", what, id, database->path);
	err->errnum = EBADMSG;
	database_fail(database, with_damage_hint(err));
}

bool database_failed(const struct database *database)
{
	return database->failure;
}

static int bind(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
	if (value->text)
		return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
	if (value->blob)
		return sqlite3_bind_blob64(statement, index, value->blob->items, value->blob->count,
					   SQLITE_STATIC);
	return sqlite3_bind_int64(statement, index, value->number);
}

struct cursor database_select_with(struct database *database, const char *sql,
				   const struct sql_value *values)
{
	if (database->failure)
		return (struct cursor){database};
	union map_value *kept = map_insert(&database->statements, (uintptr_t)sql);
	sqlite3_stmt *statement = kept->pointer;
	int code = statement ? SQLITE_OK
			     : sqlite3_prepare_v3(database->handle, sql, -1,
						  SQLITE_PREPARE_PERSISTENT, &statement, NULL);
	kept->pointer = statement;
	for (int i = 1; code == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++)
		code = bind(statement, i, &values[i]);
	if (code != SQLITE_OK)
		database_fail(database, last_error(database));
	return (struct cursor){database, statement};
}

int64_t database_number_with(struct database *database, const char *sql,
			     const struct sql_value *values)
{
	CLEANUP(cursor_close) struct cursor cursor = database_select_with(database, sql, values);
	int64_t number = 0;
	while (cursor_next(&cursor))
		number = cursor_number(&cursor, 0);
	return number;
}

bool cursor_next(struct cursor *cursor)
{
	if (cursor->database->failure)
		return false;
	int code = sqlite3_step(cursor->statement);
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		database_fail(cursor->database, last_error(cursor->database));
	return code == SQLITE_ROW;
}

int64_t cursor_number(const struct cursor *cursor, int column)
{
	return sqlite3_column_int64(cursor->statement, column);
}

const char *cursor_text(const struct cursor *cursor, int column)
{
	return (const char *)sqlite3_column_text(cursor->statement, column) ?: "";
}

struct reader cursor_blob(const struct cursor *cursor, int column)
{
	const void *data = sqlite3_column_blob(cursor->statement, column);
	return reader_over(data, sqlite3_column_bytes(cursor->statement, column));
}

void cursor_close(struct cursor *cursor)
{
	sqlite3_reset(cursor->statement);
}
