#include "support/requests.h"

#include "base/json.h"
#include "push/wire.h"

int server_post(const struct server *server, const char *path, const char *options)
{
	return atoi(run_ok(CURL "-o reply -w '%%{http_code}' --data-binary @%s %s %s/api/v1/ingest",
			   path, options, server->url));
}

int server_post_bytes(const struct server *server, const void *data, size_t size)
{
	FILE *file = fopen(temp_path("body"), "we");
	fwrite(data, 1, size, file);
	fclose(file);
	return server_post(server, "body", "");
}

int server_post_windows(const struct server *server, const struct window *windows, size_t count)
{
	CLEANUP(vec_free) struct byte_vec body = {0};
	wire_encode(windows, count, &body);
	return server_post_bytes(server, body.items, body.count);
}

struct outcome server_query(const struct server *server, const char *options)
{
	return run("smolder query --store %s %s", server->url, options);
}

const char *server_api(const struct server *server, const char *route, const char *pointer)
{
	const char *text = run_ok(CURL "'%s/api/v1/%s'", server->url, route);
	struct json_object *value;
	cr_assert_eq(json_pointer_get(json_tokener_parse(text), pointer, &value), 0, "no %s in %s",
		     pointer, text);
	return json_object_get_string(value);
}
