#include "store/clickhouse/sql.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "store/clickhouse/row_binary.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define WRITE_TIMEOUT_NS (20 * NS_PER_S)
#define LAST_DAY 49000 // in 2104
#define MAX_ERROR_BYTES (1 << 20)
#define MAX_QUERY_BYTES (8 << 20)

enum exception_code {
	UNKNOWN_TABLE = 60,
	UNKNOWN_DATABASE = 81,
	TIMEOUT_EXCEEDED = 159,
	READONLY = 164,
	UNKNOWN_USER = 192,
	WRONG_PASSWORD = 193,
	REQUIRED_PASSWORD = 194,
	QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING = 216,
	NO_ZOOKEEPER = 225,
	MEMORY_LIMIT_EXCEEDED = 241,
	TABLE_IS_READ_ONLY = 242,
	TOO_MANY_PARTS = 252,
	REPLICA_ALREADY_EXISTS = 253,
	TABLE_SIZE_EXCEEDS_MAX_DROP_SIZE_LIMIT = 359,
	AUTHENTICATION_FAILED = 516,
	KEEPER_EXCEPTION = 999,
};

enum statement_kind {
	SELECTS = 1,
	INSERTS = 2,
	COPIES = 4, // INSERT ... SELECT
};

// These are the settings that Smolder must not leave to the login's profile. Each is sent only to a
// server that knows it, and for a login that may change it.
static const struct setting {
	const char *name, *value;
	unsigned kinds;
} settings[] = {
	// An asynchronous insert may be acknowledged before it is stored, and out of order.
	{"async_insert", "0", INSERTS | COPIES},
	// A quorum would stop the writes while a replica is down.
	{"insert_quorum", "0", INSERTS | COPIES},
	// An agent's backlog can span any number of days.
	{"max_partitions_per_insert_block", "0", INSERTS | COPIES},
	{"join_use_nulls", "0", COPIES},
	{"max_bytes_before_external_group_by", "1073741824", COPIES},
	// Rows with one key are always in one partition.
	{"do_not_merge_across_partitions_select_final", "1", SELECTS | COPIES},
	{"cancel_http_readonly_queries_on_client_close", "1", SELECTS},
};

// The low bits of sql_server.settings stand for the rows above.
enum {
	SETTINGS_LEARNT = 1 << 16,
	SETTINGS_FIXED = 1 << 17, // readonly=1
	LOGIN_MAY_WRITE = 1 << 18,
};

struct sql_connection {
	struct sql_server *server;
	struct client *client;
};

struct error *sql_connect(struct sql_server *server, struct sql_connection **ret)
{
	struct sql_connection connection = {server};
	struct error *err = client_create(&server->url, &server->credentials, &connection.client);
	if (!err)
		*ret = xmemdup(&connection, sizeof(connection));
	return err;
}

void sql_disconnect(struct sql_connection *connection)
{
	if (connection)
		client_destroy(connection->client);
	free(connection);
}

// The HTTP status says little, so this goes by ClickHouse's own error code in the text.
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
	case QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING:
		err->errnum = EALREADY;
		return err;
	case READONLY:
		return error_hint(err, "a read-only login can query, but `smolder serve` needs a "
				       "login that may create, insert into and alter tables");
	case TOO_MANY_PARTS:
		return error_hint(err, "ClickHouse merges more slowly than rows arrive: give it "
				       "faster disks or more shards, or run fewer servers");
	case NO_ZOOKEEPER:
	case TABLE_IS_READ_ONLY:
	case KEEPER_EXCEPTION:
		return error_hint(err, "a replica can be written only while it reaches the Keeper "
				       "or ZooKeeper of its config's <zookeeper>");
	case REPLICA_ALREADY_EXISTS:
		return error_hint(err, "if this replica has lost its disk, run SYSTEM DROP REPLICA "
				       "on another replica to remove it from Keeper");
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

static struct error *post(struct sql_connection *connection, struct client_request request,
			  struct client_reply *ret)
{
	request.content_type = "application/octet-stream";
	request.max_reply_size = MAX(request.max_reply_size, MAX_ERROR_BYTES);
	struct error *err = client_send(connection->client, &request, ret);
	if (err && err->errnum != EFBIG)
		err->errnum = EHOSTDOWN;
	if (!err && ret->status != 200)
		err = explain(ret);
	// The server may come back as another release, or with another profile.
	if (err)
		connection->server->settings = 0;
	return err;
}

static unsigned read_setting(struct sql_server *server, struct reader *row)
{
	CLEANUP(free) char *name = row_get_string(row);
	CLEANUP(free) char *value = row_get_string(row);
	if (text_equals(name, "readonly"))
		return text_equals(value, "0") ? LOGIN_MAY_WRITE
					       : text_equals(value, "1") * SETTINGS_FIXED;
	if (text_equals(name, "max_query_size"))
		server->max_query_bytes = strtoull(value, NULL, 10) ?: MAX_QUERY_BYTES;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (text_equals(name, settings[i].name))
			return 1U << i;
	return 0;
}

static struct error *learn_settings(struct sql_connection *connection, uint64_t timeout_ns,
				    unsigned *ret)
{
	struct sql_server *server = connection->server;
	*ret = server->settings;
	if (*ret)
		return NULL;
	const char *names[ARRAY_SIZE(settings)];
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		names[i] = settings[i].name;
	CLEANUP(free) char *list = text_join(names, ARRAY_SIZE(names), "', '");
	CLEANUP(free)
	char *query = xasprintf("SELECT name, value FROM system.settings WHERE name IN "
				"('readonly', 'max_query_size', '%s') FORMAT RowBinary",
				list);
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	struct client_request request = {
		.target = "/", .body = query, .body_size = strlen(query), .timeout_ns = timeout_ns};
	struct error *err = post(connection, request, &reply);
	if (err)
		return err;
	*ret = SETTINGS_LEARNT;
	for (struct reader rows = reader_over(reply.body.items, reply.body.count);
	     reader_left(&rows);)
		*ret |= read_setting(server, &rows);
	if (!(*ret & SETTINGS_FIXED))
		server->max_query_bytes = MAX_QUERY_BYTES;
	server->settings = *ret;
	return NULL;
}

struct statement {
	enum statement_kind kind;      // or 0
	const char *parameter, *value; // one more for the URL, or NULL
	const void *body;
	size_t body_size;
	uint64_t deadline_ns;
	size_t max_reply_size;
};

static char *make_target(const struct statement *statement, unsigned known, uint64_t seconds)
{
	// Without wait_end_of_query a failure could arrive as text after a 200 and some rows.
	char *target = xstrdup("/?wait_end_of_query=1");
	if (statement->parameter)
		target = url_add_parameter(target, statement->parameter, statement->value);
	if (known & SETTINGS_FIXED)
		return target;
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (known & 1U << i && settings[i].kinds & statement->kind)
			target = url_add_parameter(target, settings[i].name, settings[i].value);
	if (!(statement->kind & (SELECTS | COPIES)))
		return target;
	// ClickHouse cancels a query when its client disconnects only if the query is marked as
	// read-only.
	CLEANUP(free) char *start = target;
	return xasprintf("%s&max_query_size=%d&max_execution_time=%" PRIu64 "%s", start,
			 MAX_QUERY_BYTES, seconds,
			 statement->kind == SELECTS && known & LOGIN_MAY_WRITE ? "&readonly=2"
									       : "");
}

// `ret` may be NULL.
static struct error *run(struct sql_connection *connection, struct statement statement,
			 struct byte_vec *ret)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (now_ns >= statement.deadline_ns)
		return error_errno(ETIMEDOUT, "the query took too long");
	uint64_t seconds = (statement.deadline_ns - now_ns) / NS_PER_S + 1;
	struct client_request request = {.body = statement.body,
					 .body_size = statement.body_size,
					 .timeout_ns = (seconds + 1) * NS_PER_S,
					 .max_reply_size = statement.max_reply_size};
	unsigned known;
	struct error *err = learn_settings(connection, request.timeout_ns, &known);
	if (err)
		return err;
	CLEANUP(free) char *target = make_target(&statement, known, seconds);
	request.target = target;
	CLEANUP(client_reply_clear) struct client_reply reply = {0};
	err = post(connection, request, &reply);
	if (!err && ret) {
		*ret = reply.body;
		reply.body.items = NULL;
	}
	return err;
}

struct error *sql_fetch(struct sql_connection *connection, const struct sql_select *select,
			const char *query, struct byte_vec *ret)
{
	CLEANUP(free) char *text = xasprintf("%s FORMAT RowBinary", query);
	struct statement statement = {
		SELECTS,
		.body = text,
		.body_size = strlen(text),
		.deadline_ns = select->deadline_ns ?: clock_monotonic_ns() + SQL_LONGEST_NS,
		.max_reply_size = select->max_bytes ?: SIZE_MAX,
	};
	return run(connection, statement, ret);
}

struct error *sql_read_rows(const struct sql_select *select, const struct byte_vec *answer)
{
	struct reader rows = reader_over(answer->items, answer->count);
	while (reader_left(&rows))
		select->read_row(select->context, &rows);
	return rows.failed ? error_create("ClickHouse's answer ends within a row") : NULL;
}

static struct error *run_select(struct sql_connection *connection, const struct sql_select *select,
				const char *format, va_list arguments)
{
	CLEANUP(free) char *query = xvasprintf(format, arguments);
	CLEANUP(vec_free) struct byte_vec answer = {0};
	return sql_fetch(connection, select, query, &answer) ?: sql_read_rows(select, &answer);
}

struct error *sql_select(struct sql_connection *connection, const struct sql_select *select,
			 const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *err = run_select(connection, select, format, arguments);
	va_end(arguments);
	return err;
}

void sql_read_number(void *numbers, struct reader *row)
{
	VEC_PUSH((struct u64_vec *)numbers, row_get_u64(row));
}

struct error *sql_numbers(struct sql_connection *connection, struct u64_vec *ret,
			  const char *format, ...)
{
	struct sql_select select = {.deadline_ns = clock_monotonic_ns() + WRITE_TIMEOUT_NS,
				    .read_row = sql_read_number,
				    .context = ret};
	va_list arguments;
	va_start(arguments, format);
	struct error *err = run_select(connection, &select, format, arguments);
	va_end(arguments);
	return err;
}

struct error *sql_execute(struct sql_connection *connection, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	struct statement statement = {text_starts_with(text, "INSERT") ? INSERTS : 0, .body = text,
				      .body_size = strlen(text),
				      .deadline_ns = clock_monotonic_ns() + WRITE_TIMEOUT_NS};
	return run(connection, statement, NULL);
}

struct error *sql_execute_long(struct sql_connection *connection, const char *id,
			       uint64_t deadline_ns, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	CLEANUP(free) char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return run(connection,
		   (struct statement){COPIES, "query_id", id, text, strlen(text), deadline_ns},
		   NULL);
}

struct error *sql_insert(struct sql_connection *connection, const char *into,
			 const struct byte_vec *rows)
{
	CLEANUP(free) char *text = xasprintf("INSERT INTO %s FORMAT RowBinary", into);
	return run(connection,
		   (struct statement){INSERTS, "query", text, rows->items, rows->count,
				      clock_monotonic_ns() + WRITE_TIMEOUT_NS},
		   NULL);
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
