// Sends windows and queries to a server that a test started, as agents and people do. The
// end-to-end tests of `smolder serve` call it on the test's own thread.
#pragma once

#include "support/server.h"
#include "support/windows.h"

// These give the HTTP status, and leave the reply's body in the file "reply". `options` are curl's.
int server_post(const struct server *server, const char *path, const char *options);
int server_post_bytes(const struct server *server, const void *data, size_t size);
int server_post_windows(const struct server *server, const struct window *windows, size_t count);

// Runs `smolder query` against the server.
struct outcome server_query(const struct server *server, const char *options);
// The part of an API reply that this JSON pointer names.
const char *server_api(const struct server *server, const char *route, const char *pointer);
