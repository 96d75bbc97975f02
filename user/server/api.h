// Holds the routes of the web UI and of the API that docs/api.md describes. The agent's web process
// and `smolder serve` add them to their HTTP server, which runs each request on its connection's
// thread.
#pragma once

#include "http/server.h"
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

	atomic_uint running; // queries
};

// Their context is a `struct api`. The last one matches any path, so add other tables first.
extern const struct http_route api_routes[];

// A turn to query the store, of which there are only a few, so that memory stays bounded. Waits
// for one, and gives the query's limits. Unless it fails, api_end_turn must follow.
struct api_limits {
	uint64_t deadline_ns;
	size_t max_memory;
};

MUST_CHECK struct error *api_take_turn(struct api *api, struct api_limits *ret);
void api_end_turn(struct api *api);
