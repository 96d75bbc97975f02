// Holds the routes of the web UI and of the API that docs/api.md describes. The agent's web process
// and `smolder serve` add them to their HTTP server, which runs each request on its connection's
// thread.
#pragma once

#include "http/server.h"
#include "server/query_slots.h"
#include "store/store.h"

#include <stdatomic.h>

// Set the first group, and leave the rest zero.
struct api {
	struct store *store;
	// Writes the owner's metrics (server/metrics.h). Called from any thread.
	struct error *(*write_metrics)(void *context, FILE *out);
	// Fails while the owner cannot do its job, with a message that anyone may see. Called from
	// any thread. It may be NULL.
	struct error *(*check_health)(void *context);
	void *context;
	struct regressions *regressions; // or NULL

	atomic_bool maintenance_is_failing; // the owner may set it at any time
	struct query_slots slots;
};

// Adds the routes as the options ask. The last one matches any path, so add other tables first.
void api_add_routes(struct api *api, const struct http_options *options,
		    struct http_server *server);
