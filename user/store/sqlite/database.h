// Wraps one SQLite connection, which the files of this folder use from any thread, one transaction
// at a time. After the first failure, later statements do nothing and give no rows, and
// database_end reports that failure.
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "base/vec.h"

#include <errno.h>

#define PAGE_BYTES 4096

struct database;

enum database_access {
	DATABASE_WRITE,
	DATABASE_READ, // SQLite still creates the log and its index, and opens both for writing
	DATABASE_READ_BESIDE_WRITER, // it does neither, and relies on a writer to keep them
};

// The errnum of a failure that is due to damage in the structure of the file. Damage inside a blob
// is no failure.
#define DATABASE_DAMAGED EUCLEAN
// The errnum of a statement that does not suit the file's schema.
#define DATABASE_MISMATCH ENOEXEC

// `path` is borrowed, and its file exists.
MUST_CHECK struct error *database_open(const char *path, enum database_access access,
				       struct database **ret);
void database_close(struct database *database);
DEFINE_CLEANUP(database_close, struct database *)
// Gives `database` the connection of `other`. Call it inside a transaction of `database`, which is
// abandoned. Closing `other` then closes the old connection, and leaves the old files as they are.
void database_swap(struct database *database, struct database *other);

// Runs statements outside a transaction, before other threads use the connection.
PRINTF_LIKE(2, 3)
MUST_CHECK struct error *database_configure(struct database *database, const char *format, ...);
// Empties the write-ahead log whenever a commit leaves it longer than this.
void database_limit_log(struct database *database, uint64_t bytes);

// Waits for other threads' transactions on this connection.
void database_begin(struct database *database);
// Commits, or after a failure rolls back, and says whether it committed. No statement may follow.
bool database_commit(struct database *database);
// Calls database_commit unless that was done, and lets other threads use the connection.
MUST_CHECK struct error *database_end(struct database *database);
// Fails the transaction and takes `err`, unless that is NULL.
void database_fail(struct database *database, struct error *err);
// Fails the transaction with DATABASE_DAMAGED, for damage that SQLite itself has not noticed.
void database_fail_as_damaged(struct database *database, const char *symptom);
// Lets a transaction that only reads go on after a failure, which it returns, or NULL.
MUST_CHECK struct error *database_take_failure(struct database *database);
// The last failure with DATABASE_DAMAGED since the previous call, or NULL. Call it outside a
// transaction.
MUST_CHECK struct error *database_take_damage(struct database *database);
bool database_failed(const struct database *database);

// A statement's parameter: text or a blob if that is set, else the number.
struct sql_value {
	int64_t number;
	const char *text;
	const struct byte_vec *blob;
};

// Declare it CLEANUP(cursor_close).
struct cursor {
	struct database *database;
	struct sqlite3_stmt *statement;
};

// In these three macros, `sql` must be a literal, because its prepared form is kept by its address.
// A `struct sql_value` in braces follows for each parameter.
#define database_select(database, sql, ...) \
	database_select_with(database, sql, (struct sql_value[]){{0}, __VA_ARGS__})
// Runs the statement to its end, and gives the first column of its last row, or 0.
#define database_number(database, sql, ...) \
	database_number_with(database, sql, (struct sql_value[]){{0}, __VA_ARGS__})
#define database_run(...) ((void)database_number(__VA_ARGS__))

// `values[1]` is the first parameter.
struct cursor database_select_with(struct database *database, const char *sql,
				   const struct sql_value *values);
int64_t database_number_with(struct database *database, const char *sql,
			     const struct sql_value *values);

bool cursor_next(struct cursor *cursor);
// The text and the blob that these return are valid until the next row.
int64_t cursor_number(const struct cursor *cursor, int column);
const char *cursor_text(const struct cursor *cursor, int column);
struct reader cursor_blob(const struct cursor *cursor, int column);
void cursor_close(struct cursor *cursor);
#define cleanup_cursor_close cursor_close
