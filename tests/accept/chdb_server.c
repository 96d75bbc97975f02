// Runs a current ClickHouse as a server. The library of npm's package `chdb` holds
// clickhouse-local, which opens the real HTTP and native ports when a query tells it to. $CHDB is
// the library's path, and the arguments are those of clickhouse-local.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	const char *path = getenv("CHDB");
	void *library = path ? dlopen(path, RTLD_NOW) : NULL;
	if (!library) {
		fprintf(stderr, "error: %s\n", path ? dlerror() : "$CHDB does not name libchdb.so");
		return 1;
	}
	void *(*run)(int argc, char **argv) = dlsym(library, "chdb_query_cmdline");
	const char *(*error_of)(void *result) = dlsym(library, "chdb_result_error");
	const char *error = error_of(run(argc, argv));
	if (error)
		fprintf(stderr, "error: %s\n", error);
	return error != NULL;
}
