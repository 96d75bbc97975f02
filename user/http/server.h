// Serves tables of routes behind the checks that every request passes: Host header, token, size and
// time. `smolder serve` and the agent's web process start it. Each connection has a thread, so a
// handler may block, and must be safe beside others.
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/vec.h"

// These limit the memory of all bodies that are arriving, and of all replies that are being written
// or sent. Past either limit, requests are refused with 503.
#define HTTP_REQUEST_MEMORY (64 << 20)
#define HTTP_REPLY_MEMORY (128 << 20)
#define HTTP_BUSY_RETRY_AFTER_S 5

// The strings are borrowed, and must outlive the server.
struct http_options {
	const char *listen; // HOST:PORT, [IPV6]:PORT or :PORT; port 0 picks a free one
	// Unless the server listens on loopback, each token is required if a route has that kind of
	// access.
	const char *read_token_file, *write_token_file;
	const char *tls_cert_file, *tls_key_file;
	struct string_vec allowed_hosts; // beside localhost, the machine's name and addresses
	unsigned max_connections;	 // 0 is 64
	uint64_t patience_ns;		 // for a whole request to arrive; 0 is 30 seconds

	// The server leaves these two to its routes (server/api.h).
	bool public_metrics;
	uint64_t query_memory; // or 0
};

struct http_parameter {
	const char *name;
	const char *value; // "" if there is none
};

struct http_request {
	const char *path;
	VEC(struct http_parameter) parameters; // decoded, in order
	struct byte_vec body;
	struct MHD_Connection *connection;
};

// NULL if the request lacks it.
const char *http_header(const struct http_request *request, const char *name);

struct http_reply {
	FILE *body;
	const char *content_type; // application/json unless the handler sets it
	// If the handler leaves this 0, the status is 200. After an error it is 400 for a usage
	// error, 503 for ETIMEDOUT, 422 for EFBIG, 404 for ENODATA, and otherwise 500.
	unsigned status;
	unsigned retry_after_s;
	const char *content_policy; // the Content-Security-Policy, if any
	struct intern warnings;	    // each becomes a Smolder-Warning header
	char file_name[64];	    // makes the reply a download
};

// Writes the document as the body, and takes it.
void http_reply_json(struct http_reply *reply, struct json_object *document);

enum http_access {
	HTTP_READ,
	HTTP_WRITE,
	HTTP_PUBLIC
};

struct http_route {
	const char *path; // '*' is a wildcard
	// An error replaces the body with {"error": ..., "hint": ...}.
	struct error *(*handle)(void *context, const struct http_request *request,
				struct http_reply *reply);
	enum http_access access;
	// If this is set, the route takes POST, and refuses a longer body with 413. Otherwise it
	// takes GET and HEAD.
	size_t max_body_bytes;
};

struct http_server;

// Reads the files and binds the port, so that the caller can give up its privileges afterwards.
MUST_CHECK struct error *http_server_create(const struct http_options *options,
					    struct http_server **ret);
// Waits for the handlers that are running.
void http_server_destroy(struct http_server *server);
DEFINE_CLEANUP(http_server_destroy, struct http_server *)

// Call it before http_server_start. `routes` ends at a route without a path. The first route that
// matches wins.
void http_server_add(struct http_server *server, const struct http_route *routes, void *context);
MUST_CHECK struct error *http_server_start(struct http_server *server);

// Returns a URL such as http://127.0.0.1:7117, with the port that was bound.
const char *http_server_url(const struct http_server *server);

struct http_load {
	size_t request_bytes, reply_bytes;
	uint64_t refused_uploads; // for want of memory
};

// Any thread may call this.
struct http_load http_server_load(const struct http_server *server);
