// Runs statements over ClickHouse's HTTP interface, keeping to what 18.16 and current releases
// share. The other files of this folder call it, and a connection serves one thread at a time.
#pragma once

#include "base/reader.h"
#include "http/client.h"

#define SQL_MAX_QUERY_BYTES (8 << 20)

struct sql_select {
	uint64_t deadline_ns; // on the monotonic clock, or 0 for a generous default
	size_t max_bytes;     // of the answer, or 0
	// Called for each row of the answer, which is RowBinary.
	void (*read_row)(void *context, struct reader *row);
	void *context;
};

// Fails unless every shard answered in full: with ETIMEDOUT or EFBIG past the limits.
MUST_CHECK PRINTF_LIKE(3, 4) struct error *sql_select(struct client *client,
						      const struct sql_select *select,
						      const char *format, ...);
// Appends to `ret` the answer to a query for one UInt64 column or more, row after row.
MUST_CHECK PRINTF_LIKE(3, 4) struct error *sql_numbers(struct client *client, struct u64_vec *ret,
						       const char *format, ...);
MUST_CHECK PRINTF_LIKE(2, 3) struct error *sql_execute(struct client *client, const char *format,
						       ...);
// `into` is "DATABASE.TABLE (COLUMNS)".
MUST_CHECK struct error *sql_insert(struct client *client, const char *into,
				    const struct byte_vec *rows);

// A string literal. The caller frees it.
char *sql_quote(const char *text);

struct sql_day {
	char text[32];
};

// The day with this number from 1970 on, as a Date; or the last that every release can hold.
struct sql_day sql_day(uint64_t day);

// Whether it needs no quoting as the name of a database.
bool sql_is_name(const char *text);
