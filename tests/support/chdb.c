// chdb is ClickHouse as a library. This passes it the statements that come over HTTP, unchanged but
// for an insert's rows, which it takes only from a file.
#include "base/text.h"
#include "support/cluster.h"
#include "support/janitor.h"
#include "support/mock.h"

#include <dlfcn.h>

struct engine {
	struct mock mock;
	const char *rows_path;
	void *connection;
	void *(*query)(void *connection, const char *sql, const char *format);
	const char *(*error)(void *result);
	const char *(*buffer)(void *result);
	size_t (*length)(void *result);
};

static const char *insert_from_file(const struct engine *engine, const struct mock_request *request,
				    const char *encoded)
{
	char *sql = format("%s", encoded), *out = sql;
	for (; *encoded; encoded += *encoded == '%' ? 3 : 1)
		*out++ = (char)(*encoded == '%' ? strtol(format("%.2s", encoded + 1), NULL, 16)
						: *encoded);
	CLEANUP(fclose) FILE *file = fopen(engine->rows_path, "we");
	fwrite(request->body.items, 1, request->body.count, file);
	return format("%.*s FROM INFILE '%s' FORMAT RowBinary",
		      (int)(out - sql - strlen(" FORMAT RowBinary")), sql, engine->rows_path);
}

static void load(struct engine *engine, const char *library_path, const char *data_path)
{
	void *library = dlopen(library_path, RTLD_NOW);
	if (!library) {
		fprintf(stderr, "%s\n", dlerror());
		_exit(1);
	}
	void **(*connect)(int argc, char **argv) = dlsym(library, "chdb_connect");
	engine->connection = *connect(2, (char *[]){"clickhouse", format("--path=%s", data_path)});
	engine->query = dlsym(library, "chdb_query");
	engine->error = dlsym(library, "chdb_result_error");
	engine->buffer = dlsym(library, "chdb_result_buffer");
	engine->length = dlsym(library, "chdb_result_length");
}

static void serve(const struct engine *engine)
{
	for (struct mock_request request; mock_next(&engine->mock, NULL, &request);) {
		const char *sql = (const char *)request.body.items;
		if (text_starts_with(request.target, "/?query="))
			sql = insert_from_file(engine, &request,
					       request.target + strlen("/?query="));
		void *result = engine->query(engine->connection, sql, "RowBinary");
		if (engine->error(result))
			mock_reply(&request, 500, "", engine->error(result));
		else
			mock_reply_bytes(&request, 200, "", engine->buffer(result),
					 engine->length(result));
	}
}

const char *chdb_start(void)
{
	const char *library_path = getenv("CHDB"), *data_path = temp_path("chdb");
	cr_assert_not_null(library_path, "$CHDB does not name libchdb.so");
	struct engine engine = {mock_start(), temp_path("rows")};
	pid_t pid = fork();
	cr_assert_geq(pid, 0);
	if (pid == 0) {
		load(&engine, library_path, data_path);
		serve(&engine);
		_exit(1);
	}
	setpgid(pid, pid);
	janitor_add_group(pid);
	close(engine.mock.fd);
	return format("clickhouse://%s/smolder", engine.mock.authority);
}
