// Runs `smolder serve`: it opens the store, serves ingest and the API, and maintains the store
// until a signal ends it. The command calls it on the main thread, while that is the only one.
#pragma once

#include "http/server.h"
#include "store/store.h"

struct fleet_server;

// Returns once it answers requests. The options must outlive the server.
MUST_CHECK struct error *fleet_server_start(const struct store_options *store,
					    const struct http_options *http,
					    unsigned regression_percent, struct fleet_server **ret);
// Waits for the requests that are running.
void fleet_server_destroy(struct fleet_server *server);
DEFINE_CLEANUP(fleet_server_destroy, struct fleet_server *)

const char *fleet_server_url(const struct fleet_server *server);

// Returns after SIGINT, SIGTERM or SIGHUP. It prints a warning when maintenance fails.
void fleet_server_run(struct fleet_server *server);
