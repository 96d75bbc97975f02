#include "store/sqlite/database.h"

#include "base/alloc.h"
#include "base/map.h"
#include "store/sqlite/read_only_vfs.h"

#include <pthread.h>
#include <sqlite3.h>

enum {
	// The writer waits only for readers to leave the log before emptying it, which can be done
	// later instead.
	WRITER_TIMEOUT_MS = 500,
	READER_TIMEOUT_MS = 10000,
	TORN_HEADER_RETRIES = 10,
	LOG_FRAME_BYTES = PAGE_BYTES + 24
};

struct database {
	sqlite3 *handle;
	const char *path;
	bool opened_writable;
	struct map statements; // by the address of their text
	uint64_t max_log_bytes;
	pthread_mutex_t mutex;
	struct error *failure, *damage;
};

static struct error *with_damage_hint(struct error *err)
{
	err->errnum = DATABASE_DAMAGED;
	return error_hint(err, "an agent or a server sets a damaged store aside by itself; "
			       "otherwise move the store's folder away");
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
	err->errnum = code == SQLITE_ERROR ? DATABASE_MISMATCH : 0;
	// No statement of ours breaks a constraint, unless the ids in the file are out of order. A
	// trigger that refuses a statement was added on purpose, so that is no damage.
	bool is_damage = code == SQLITE_CORRUPT || code == SQLITE_NOTADB ||
			 (code == SQLITE_CONSTRAINT &&
			  sqlite3_extended_errcode(database->handle) != SQLITE_CONSTRAINT_TRIGGER);
	// SQLite also stops writing if the header names a version of its format that does not
	// exist.
	is_damage |= code == SQLITE_READONLY && database->opened_writable &&
		     sqlite3_db_readonly(database->handle, "main");
	return is_damage ? with_damage_hint(err) : err;
}

struct error *database_open(const char *path, enum database_access access, struct database **ret)
{
	struct database *database = xcalloc(1, sizeof(*database));
	*database = (struct database){.path = path, .mutex = PTHREAD_MUTEX_INITIALIZER};
	bool writable = access == DATABASE_WRITE;
	CLEANUP(free)
	char *uri = access == DATABASE_READ_BESIDE_WRITER ? read_only_uri(path) : NULL;
	int flags = (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
		    SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_NOFOLLOW | (uri ? SQLITE_OPEN_URI : 0);
	if (sqlite3_open_v2(uri ?: path, &database->handle, flags, NULL) != SQLITE_OK) {
		struct error *err = last_error(database);
		database_close(database);
		return err;
	}
	database->opened_writable = !sqlite3_db_readonly(database->handle, "main");
	sqlite3_busy_timeout(database->handle, writable ? WRITER_TIMEOUT_MS : READER_TIMEOUT_MS);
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
	error_destroy(database->damage);
	free(database);
}

void database_swap(struct database *database, struct database *other)
{
	sqlite3 *handle = database->handle;
	struct map statements = database->statements;
	sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	database->handle = other->handle;
	database->statements = other->statements;
	other->handle = handle;
	other->statements = statements;
	error_destroy(TAKE(database->failure));
	error_destroy(TAKE(database->damage));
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
	// SQLite refuses to commit once a statement has met damage, even if nothing was written.
	if (sqlite3_txn_state(database->handle, NULL) == SQLITE_TXN_WRITE)
		database_run(database, "COMMIT");
	if (!sqlite3_get_autocommit(database->handle))
		sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
	return !database->failure;
}

struct error *database_end(struct database *database)
{
	database_commit(database);
	struct error *err = TAKE(database->failure);
	if (err && err->errnum == DATABASE_DAMAGED) {
		error_destroy(database->damage);
		database->damage = error_create("%s", err->message);
	}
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

void database_fail_as_damaged(struct database *database, const char *symptom)
{
	database_fail(database,
		      with_damage_hint(error_create("cannot use %s: %s", database->path, symptom)));
}

struct error *database_take_failure(struct database *database)
{
	return TAKE(database->failure);
}

struct error *database_take_damage(struct database *database)
{
	pthread_mutex_lock(&database->mutex);
	struct error *damage = TAKE(database->damage);
	pthread_mutex_unlock(&database->mutex);
	return damage;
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
	// A reader that cannot write the log's index gets this if it reads the index's header just
	// as the writer changes it. That happens only as a transaction starts.
	for (int tries = 0; code == SQLITE_READONLY && tries < TORN_HEADER_RETRIES; tries++) {
		sqlite3_reset(cursor->statement);
		sqlite3_sleep(tries);
		code = sqlite3_step(cursor->statement);
	}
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
