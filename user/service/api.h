// The routes that the agent and the server share: the web UI and the API of docs/api.md.
#pragma once

#include "service/http.h"
#include "store/store.h"

struct api {
	struct store *store;
	// Writes the owner's metrics (service/metrics.h). Called from any thread.
	void (*write_metrics)(void *context, FILE *out);
	void *context;
};

// Their context is a `struct api`. The last one matches any path, so add other tables first.
extern const struct http_route api_routes[];
