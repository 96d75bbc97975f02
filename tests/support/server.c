#include "support/server.h"

struct server server_start(const char *options)
{
	return server_await(child_start(SERVER_COMMAND " %s", options));
}

struct server server_await(struct child child)
{
	child_await(&child, "Serving at ");
	const char *url = strstr(read_text(child.err_path), "Serving at ") + strlen("Serving at ");
	return (struct server){child, format("%.*s", (int)strcspn(url, "\n"), url)};
}
