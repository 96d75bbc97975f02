#include "store/clickhouse/sql.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "store/clickhouse/row_binary.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define WRITE_TIMEOUT_NS (20 * NS_PER_S)
#define SELECT_TIMEOUT_NS (600 * NS_PER_S)
#define LAST_DAY 49000 // in 2104
#define MAX_ERROR_BYTES (1 << 20)

enum exception_code {
	UNKNOWN_TABLE = 60,
	UNKNOWN_DATABASE = 81,
	TIMEOUT_EXCEEDED = 159,
	UNKNOWN_USER = 192,
	WRONG_PASSWORD = 193,
	REQUIRED_PASSWORD = 194,
	MEMORY_LIMIT_EXCEEDED = 241,
	ALL_CONNECTION_TRIES_FAILED = 279,
	TABLE_SIZE_EXCEEDS_MAX_DROP_SIZE_LIMIT = 359,
	AUTHENTICATION_FAILED = 516,
};

// The HTTP status says little: ClickHouse's own code starts the text.
static struct error *explain(const struct client_reply *reply)
{
	struct error *err = error_wrap(client_reply_error(reply), "ClickHouse answered");
	const char *code = strstr((const char *)reply->body.items, "Code: ");
	switch (code ? atoi(code + strlen("Code: ")) : 0) {
	case UNKNOWN_TABLE:
	case UNKNOWN_DATABASE:
		err->errnum = ENOENT;
		return err;
	case TIMEOUT_EXCEEDED:
		err->errnum = ETIMEDOUT;
		return error_hint(err, "ask for a shorter range or fewer services");
	case MEMORY_LIMIT_EXCEEDED:
		err->errnum = EFBIG;
		return error_hint(err, "ask for a shorter range or fewer services");
	case ALL_CONNECTION_TRIES_FAILED:
		return error_hint(err,
				  "a shard is down, and an answer without it would be partial");
	case UNKNOWN_USER:
	case WRONG_PASSWORD:
	case REQUIRED_PASSWORD:
	case AUTHENTICATION_FAILED:
		return error_hint(err, "give the lines 'X-ClickHouse-User: NAME' and "
				       "'X-ClickHouse-Key: PASSWORD' in --store-header-file");
	case TABLE_SIZE_EXCEEDS_MAX_DROP_SIZE_LIMIT:
		return error_hint(err, "set max_partition_size_to_drop in each shard's config to "
				       "more than a day takes, or to 0");
	default:
		return err;
	}
}

static struct error *post(struct client *client, struct client_request request,
			  struct client_reply *ret)
{
	request.content_type = "application/octet-stream";
	request.max_reply_size = MAX(request.max_reply_size, MAX_ERROR_BYTES);
	struct error *err = client_send(client, &request, ret);
	return err || ret->status == 200 ? err : explain(ret);
}

static struct error *run_select(struct client *client, const struct sql_select *select,
				const char *format, va_list arguments)
{
	uint64_t now_ns = clock_monotonic_ns();
	uint64_t deadline_ns = select->deadline_ns ?: now_ns + SELECT_TIMEOUT_NS;
	if (now_ns >= deadline_ns)
		return error_errno(ETIMEDOUT, "the query took too long");
	uint64_t seconds = (deadline_ns - now_ns) / NS_PER_S + 1;
	// Without wait_end_of_query a failure could arrive as text after a 200 and some rows.
	CLEANUP(free)
	char *target = xasprintf("/?wait_end_of_query=1&skip_unavailable_shards=0"
				 "&max_query_size=%d&max_execution_time=%" PRIu64,
				 SQL_MAX_QUERY_BYTES, seconds);
	CLEANUP(free) char *query = xvasprintf(format, arguments);
	CLEANUP(free) char *text = xasprintf("%s FORMAT RowBinary", query);
	struct client_request request = {
		.target = target,
		.body = text,
		.body_size = strlen(text),
		.timeout_ns = (seconds + 2) * NS_PER_S,
		.max_reply_size = select->max_bytes ?: SIZE_MAX,
	};
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	struct error *err = post(client, request, &reply);
	if (err)
		return err;
	struct reader rows = reader_over(reply.body.items, reply.body.count);
	while (reader_left(&rows))
		select->read_row(select->context, &rows);
	return rows.failed ? error_create("ClickHouse's answer ends within a row") : NULL;
}

struct error *sql_select(struct client *client, const struct sql_select *select, const char *format,
			 ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *err = run_select(client, select, format, arguments);
	va_end(arguments);
	return err;
}

static void read_number(void *numbers, struct reader *row)
{
	VEC_PUSH((struct u64_vec *)numbers, row_get_u64(row));
}

struct error *sql_numbers(struct client *client, struct u64_vec *ret, const char *format, ...)
{
	struct sql_select select = {.deadline_ns = clock_monotonic_ns() + WRITE_TIMEOUT_NS,
				    .read_row = read_number,
				    .context = ret};
	va_list arguments;
	va_start(arguments, format);
	struct error *err = run_select(client, &select, format, arguments);
	va_end(arguments);
	return err;
}

static struct error *change(struct client *client, const char *target, const void *body,
			    size_t size)
{
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	struct client_request request = {
		.target = target, .body = body, .body_size = size, .timeout_ns = WRITE_TIMEOUT_NS};
	return post(client, request, &reply);
}

struct error *sql_execute(struct client *client, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return change(client, "/", text, strlen(text));
}

struct error *sql_insert(struct client *client, const char *into, const struct byte_vec *rows)
{
	CLEANUP(free) char *statement = xasprintf("INSERT INTO %s FORMAT RowBinary", into);
	CLEANUP(free) char *target = url_add_parameter(xstrdup("/"), "query", statement);
	return change(client, target, rows->items, rows->count);
}

char *sql_quote(const char *text)
{
	char *literal;
	size_t size;
	FILE *out = open_memstream(&literal, &size);
	fputc('\'', out);
	for (; *text; text++)
		fprintf(out, *text == '\'' || *text == '\\' ? "\\%c" : "%c", *text);
	fputc('\'', out);
	fclose(out);
	return literal;
}

struct sql_day sql_day(uint64_t day)
{
	struct sql_day result;
	struct tm date;
	strftime(result.text, sizeof(result.text), "toDate('%F')",
		 gmtime_r(&(time_t){MIN(day, LAST_DAY) * 86400}, &date));
	return result;
}

bool sql_is_name(const char *text)
{
	for (const char *c = text; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '_')
			return false;
	return *text && !isdigit((unsigned char)*text);
}
