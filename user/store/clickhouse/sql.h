// Runs statements over ClickHouse's HTTP interface, keeping to what 18.16 and current releases
// share. The other files of this folder call it, and a connection serves one thread at a time.
#pragma once

#include "base/reader.h"
#include "http/client.h"

// One ClickHouse server. Any number of connections share it, on any threads.
struct sql_server {
	struct url url; // its strings are borrowed
	struct credentials credentials;
	// The first statement stores here what it learns about the server and the login. Start both
	// as zero.
	_Atomic unsigned settings;
	_Atomic uint64_t max_query_bytes;
};

struct sql_connection;

MUST_CHECK struct error *sql_connect(struct sql_server *server, struct sql_connection **ret);
void sql_disconnect(struct sql_connection *connection);
DEFINE_CLEANUP(sql_disconnect, struct sql_connection *)

// A statement's error has one of these as its errnum, or 0:
//   EHOSTDOWN  the server did not reply       ENOENT  there is no such table or database
//   ETIMEDOUT  it ran past its deadline       EFBIG   it or its answer took too much memory
//   EALREADY   a statement with the same id is running

struct sql_select {
	uint64_t deadline_ns; // on the monotonic clock, or 0 for SQL_LONGEST_NS from now
	size_t max_bytes;     // of the answer, or 0
	// Called for each row of the answer, which is RowBinary.
	void (*read_row)(void *context, struct reader *row);
	void *context;
};

#define SQL_LONGEST_NS (600 * NS_PER_S)

MUST_CHECK PRINTF_LIKE(3, 4) struct error *sql_select(struct sql_connection *connection,
						      const struct sql_select *select,
						      const char *format, ...);
// The two halves of sql_select, for answers that are fetched on several threads and read on one.
MUST_CHECK struct error *sql_fetch(struct sql_connection *connection,
				   const struct sql_select *select, const char *query,
				   struct byte_vec *ret);
MUST_CHECK struct error *sql_read_rows(const struct sql_select *select,
				       const struct byte_vec *answer);
// Appends to `ret` the answer to a query for one UInt64 column or more, row after row.
MUST_CHECK PRINTF_LIKE(3, 4) struct error *sql_numbers(struct sql_connection *connection,
						       struct u64_vec *ret, const char *format,
						       ...);
// This is the `read_row` of sql_numbers. Its context is a `struct u64_vec`.
void sql_read_number(void *numbers, struct reader *row);

MUST_CHECK PRINTF_LIKE(2, 3) struct error *sql_execute(struct sql_connection *connection,
						       const char *format, ...);
// Runs an INSERT ... SELECT over many rows. The server runs one statement with this id at a time.
MUST_CHECK PRINTF_LIKE(4, 5) struct error *sql_execute_long(struct sql_connection *connection,
							    const char *id, uint64_t deadline_ns,
							    const char *format, ...);
// `into` is "DATABASE.TABLE (COLUMNS)". It returns when the rows are stored.
MUST_CHECK struct error *sql_insert(struct sql_connection *connection, const char *into,
				    const struct byte_vec *rows);

// A string literal. The caller frees it.
char *sql_quote(const char *text);

struct sql_day {
	char text[32];
};

// Writes the day with this number, counted from 1970, as a Date. A later day than every release of
// ClickHouse can hold becomes the last such day.
struct sql_day sql_day(uint64_t day);

// Whether it needs no quoting as the name of a database.
bool sql_is_name(const char *text);
