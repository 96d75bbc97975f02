#include "http/server.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "http/body.h"
#include "http/guard.h"
#include "http/socket_deadlines.h"

#include <errno.h>
#include <microhttpd.h>

#define DEFAULT_CONNECTIONS 64
#define DEFAULT_PATIENCE_NS (30 * NS_PER_S)
#define MAX_PEM_BYTES (1 << 20)
#define MAX_WARNING_HEADERS 4
#define MAX_WARNING_BYTES 1000
#define JSON_TYPE "application/json"

struct bound_route {
	const struct http_route *route;
	void *context;
};

struct http_server {
	struct http_options options;
	struct http_listener listener;
	struct http_guard guard;
	char *certificate, *key; // PEM, or NULL
	char *url;
	VEC(struct bound_route) routes;
	struct socket_deadlines *deadlines;
	struct MHD_Daemon *daemon;
	struct budget request_memory, reply_memory;
	_Atomic uint64_t refused_uploads;
};

// One request, from its headers to its reply.
struct exchange {
	struct http_request request;
	struct bound_route target;
	struct http_reply reply;
	struct body received, sent;
};

const char *http_header(const struct http_request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

void http_reply_json(struct http_reply *reply, struct json_object *document)
{
	json_write(reply->body, document, JSON_LINE);
	json_object_put(document);
}

static int socket_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static unsigned status_of(const struct error *err)
{
	switch (err->errnum) {
	case ETIMEDOUT:
		return MHD_HTTP_SERVICE_UNAVAILABLE;
	case EFBIG:
		return 422; // libmicrohttpd's name for it differs between releases
	case ENODATA:
		return MHD_HTTP_NOT_FOUND;
	default:
		return err->usage ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR;
	}
}

static struct error *refuse_as_busy(struct http_reply *reply, const char *what)
{
	reply->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	reply->retry_after_s = HTTP_BUSY_RETRY_AFTER_S;
	return error_hint(error_create("other %s take all the memory that there is for them", what),
			  "try again in a few seconds");
}

static struct error *refuse_upload(struct http_server *server, struct exchange *exchange)
{
	server->refused_uploads++;
	return refuse_as_busy(&exchange->reply, "uploads");
}

static struct error *check_reply_size(struct exchange *exchange)
{
	const struct body *body = &exchange->sent;
	size_t largest = budget_largest(body->reservation.budget);
	if (body->wanted > largest)
		return error_hint(error_errno(EFBIG, "the reply would be longer than %s",
					      size_format(largest).text),
				  "select less, or ask for a compact format such as pprof");
	return body_is_whole(body) ? NULL : refuse_as_busy(&exchange->reply, "replies");
}

static void replace_with_error(struct exchange *exchange, const struct error *err)
{
	struct http_reply *reply = &exchange->reply;
	*reply = (struct http_reply){reply->body, .status = reply->status ?: status_of(err),
				     .retry_after_s = reply->retry_after_s,
				     .warnings = reply->warnings};
	body_clear(&exchange->sent);
	struct json_object *json = json_object_new_object();
	json_add_string(json, "error", err->message);
	json_add_string(json, "hint", err->hint);
	http_reply_json(reply, json);
}

static void add_warning(struct MHD_Response *response, const char *warning)
{
	CLEANUP(free) char *text = xstrndup(warning, MAX_WARNING_BYTES);
	for (char *at = text; *at; at++)
		if ((uint8_t)*at < ' ' || (uint8_t)*at > '~')
			*at = '?';
	MHD_add_response_header(response, "Smolder-Warning", text);
}

static void add_headers(struct MHD_Response *response, const struct http_request *request,
			const struct http_reply *reply)
{
	MHD_add_response_header(response, "Content-Type", reply->content_type ?: JSON_TYPE);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "Cache-Control", "no-store");
	if (reply->content_policy)
		MHD_add_response_header(response, "Content-Security-Policy", reply->content_policy);
	if (reply->status == MHD_HTTP_UNAUTHORIZED) {
		// A challenge for Basic makes a browser ask for a password, on top of the web UI's
		// own form.
		const char *given = http_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
		bool is_bearer = given && text_starts_with(given, "Bearer ");
		MHD_add_response_header(response, "WWW-Authenticate",
					is_bearer ? "Bearer realm=\"Smolder\""
						  : "Basic realm=\"Smolder\"");
	}
	if (reply->retry_after_s) {
		CLEANUP(free) char *seconds = xasprintf("%u", reply->retry_after_s);
		MHD_add_response_header(response, "Retry-After", seconds);
	}
	for (size_t id = 0; id < MIN(intern_count(&reply->warnings), MAX_WARNING_HEADERS); id++)
		add_warning(response, intern_data(&reply->warnings, id));
	if (*reply->file_name) {
		CLEANUP(free)
		char *text = xasprintf("attachment; filename=\"%s\"", reply->file_name);
		MHD_add_response_header(response, "Content-Disposition", text);
	}
}

// Runs the handler, unless there is a refusal. It takes ownership of the refusal.
static enum MHD_Result send_reply(struct exchange *exchange, struct error *refusal)
{
	CLEANUP(error_destroy) struct error *err = refusal;
	struct http_reply *reply = &exchange->reply;
	if (!(reply->body = body_open(&exchange->sent)))
		return MHD_NO;
	const struct bound_route *target = &exchange->target;
	exchange->request.body = exchange->received.bytes;
	err = err ?: target->route->handle(target->context, &exchange->request, reply);
	body_clear(&exchange->received);
	fflush(reply->body);
	err = err ?: check_reply_size(exchange);
	if (err)
		replace_with_error(exchange, err);
	fclose(reply->body);
	// The exchange keeps the bytes until the request is complete.
	const struct byte_vec *bytes = &exchange->sent.bytes;
	struct MHD_Response *response =
		MHD_create_response_from_buffer(bytes->count, bytes->items, MHD_RESPMEM_PERSISTENT);
	if (!response)
		return MHD_NO;
	add_headers(response, &exchange->request, reply);
	enum MHD_Result result = MHD_queue_response(exchange->request.connection,
						    reply->status ?: MHD_HTTP_OK, response);
	MHD_destroy_response(response);
	return result;
}

static struct error *admit(struct http_server *server, struct exchange *exchange,
			   const char *method)
{
	const struct http_request *request = &exchange->request;
	unsigned *status = &exchange->reply.status;
	VEC_FOREACH(candidate, &server->routes)
		if (!exchange->target.route && text_matches(request->path, candidate->route->path))
			exchange->target = *candidate;
	const struct http_route *route = exchange->target.route;
	struct error *err = http_guard_admit(&server->guard, request,
					     route ? route->access : HTTP_PUBLIC, status);
	if (err)
		return err;
	if (!route) {
		*status = MHD_HTTP_NOT_FOUND;
		return error_create("there is nothing at %s", request->path);
	}
	if (route->max_body_bytes ? !text_equals(method, "POST")
				  : !text_equals(method, "GET") && !text_equals(method, "HEAD")) {
		*status = MHD_HTTP_METHOD_NOT_ALLOWED;
		return error_create("%s does not take %s", request->path, method);
	}
	size_t length = strtoull(http_header(request, "Content-Length") ?: "0", NULL, 10);
	if (length > route->max_body_bytes) {
		*status = 413; // libmicrohttpd's name for it differs between releases
		return error_create("the body is longer than %s",
				    size_format(route->max_body_bytes).text);
	}
	return reservation_resize(&exchange->received.reservation, length)
		       ? NULL
		       : refuse_upload(server, exchange);
}

static enum MHD_Result add_parameter(void *context, UNUSED enum MHD_ValueKind kind,
				     const char *name, const char *value)
{
	struct http_request *request = context;
	if (*name)
		VEC_PUSH(&request->parameters, {name, value ?: ""});
	return MHD_YES;
}

// Called with the headers, with each piece of the body, and then once more.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, UNUSED const char *version,
				  const char *piece, size_t *piece_size, void **state)
{
	struct http_server *server = context;
	struct exchange *exchange = *state;
	if (!exchange) {
		exchange = *state = xcalloc(1, sizeof(*exchange));
		exchange->request = (struct http_request){.path = path, .connection = connection};
		exchange->received.reservation.budget = &server->request_memory;
		exchange->sent.reservation.budget = &server->reply_memory;
		struct error *refusal = admit(server, exchange, method);
		return refusal ? send_reply(exchange, refusal) : MHD_YES;
	}
	struct http_request *request = &exchange->request;
	if (*piece_size) {
		// A chunked body has no length in advance, and no reply can be sent in its midst.
		if (exchange->received.wanted + *piece_size >
		    exchange->target.route->max_body_bytes)
			return MHD_NO;
		body_append(&exchange->received, piece, *piece_size);
		*piece_size = 0;
		return MHD_YES;
	}
	socket_deadlines_cancel(server->deadlines, socket_of(connection));
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
	return send_reply(exchange, body_is_whole(&exchange->received)
					    ? NULL
					    : refuse_upload(server, exchange));
}

static void on_completion(void *context, struct MHD_Connection *connection, void **state,
			  enum MHD_RequestTerminationCode code)
{
	struct http_server *server = context;
	if (code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
		socket_deadlines_set(server->deadlines, socket_of(connection));
	struct exchange *exchange = TAKE(*state);
	if (!exchange)
		return;
	VEC_FREE(&exchange->request.parameters);
	body_clear(&exchange->received);
	body_clear(&exchange->sent);
	intern_clear(&exchange->reply.warnings);
	free(exchange);
}

static void on_connection(void *context, struct MHD_Connection *connection, UNUSED void **state,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http_server *server = context;
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		socket_deadlines_set(server->deadlines, socket_of(connection));
	else
		socket_deadlines_cancel(server->deadlines, socket_of(connection));
}

static struct error *read_tls_files(struct http_server *server)
{
	const struct http_options *options = &server->options;
	if (!options->tls_cert_file != !options->tls_key_file)
		return error_usage("--tls-cert-file and --tls-key-file must be given together");
	if (!options->tls_cert_file)
		return NULL;
#ifdef SMOLDER_STATIC
	return error_hint(
		error_create("this static build of Smolder has no TLS"),
		"use the Debian package or a build from source, or a proxy that adds TLS");
#endif
	return file_read(options->tls_cert_file, MAX_PEM_BYTES, &server->certificate, NULL)
		       ?: file_read(options->tls_key_file, MAX_PEM_BYTES, &server->key, NULL);
}

struct error *http_server_create(const struct http_options *options, struct http_server **ret)
{
	CLEANUP(http_server_destroy) struct http_server *server = xcalloc(1, sizeof(*server));
	server->options = *options;
	server->request_memory.limit = HTTP_REQUEST_MEMORY;
	server->reply_memory.limit = HTTP_REPLY_MEMORY;
	struct error *err = http_listener_bind(options->listen, &server->listener);
	err = err ?: http_guard_prepare(&server->guard, &server->options, &server->listener);
	err = err ?: read_tls_files(server);
	if (err)
		return err;
	server->url = xasprintf("http%s://%s", server->key ? "s" : "", server->listener.authority);
	*ret = TAKE(server);
	return NULL;
}

void http_server_destroy(struct http_server *server)
{
	if (!server)
		return;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	socket_deadlines_destroy(server->deadlines);
	http_guard_clear(&server->guard);
	http_listener_clear(&server->listener);
	VEC_FREE(&server->routes);
	free(server->certificate);
	free(server->key);
	free(server->url);
	free(server);
}

void http_server_add(struct http_server *server, const struct http_route *routes, void *context)
{
	for (; routes->path; routes++)
		VEC_PUSH(&server->routes, {routes, context});
}

static struct MHD_Daemon *start_daemon(struct http_server *server, uint64_t patience_ns)
{
	struct MHD_OptionItem tls[] = {
		{server->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, server->key},
		{MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate},
		{MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
		{MHD_OPTION_END},
	};
	struct MHD_OptionItem settings[] = {
		{MHD_OPTION_LISTEN_SOCKET, TAKE_FD(server->listener.fd)},
		{MHD_OPTION_CONNECTION_LIMIT,
		 server->options.max_connections ?: DEFAULT_CONNECTIONS},
		{MHD_OPTION_CONNECTION_TIMEOUT, patience_ns / NS_PER_S + 1},
		{MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completion, server},
		{MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
		{MHD_OPTION_ARRAY, 0, tls},
		{MHD_OPTION_END},
	};
	unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
			 MHD_USE_ITC | (server->key ? MHD_USE_TLS : 0);
	return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY,
				settings, MHD_OPTION_END);
}

struct error *http_server_start(struct http_server *server)
{
	uint64_t patience_ns = server->options.patience_ns ?: DEFAULT_PATIENCE_NS;
	struct error *err = NULL;
	VEC_FOREACH(bound, &server->routes)
		err = err ?: http_guard_check_exposure(&server->guard, bound->route->access);
	if (!err && listen(server->listener.fd, SOMAXCONN) != 0)
		err = error_errno(errno, "cannot listen on %s", server->listener.authority);
	err = err ?: socket_deadlines_create(patience_ns, &server->deadlines);
	if (err || (server->daemon = start_daemon(server, patience_ns)))
		return err;
	err = error_create("cannot start the server at %s", server->url);
	return server->key ? error_hint(err, "the certificate and its key must be PEM, and match")
			   : err;
}

const char *http_server_url(const struct http_server *server)
{
	return server->url;
}

struct http_load http_server_load(const struct http_server *server)
{
	return (struct http_load){server->request_memory.used, server->reply_memory.used,
				  server->refused_uploads};
}
