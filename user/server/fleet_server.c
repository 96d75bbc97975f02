#include "server/fleet_server.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/service_manager.h"
#include "base/stop_signals.h"
#include "server/api.h"
#include "server/ingest.h"
#include "server/metrics.h"
#include "server/regressions.h"
#include "store/maintenance.h"

#include <malloc.h>
#include <sys/resource.h>

#define MAX_CONNECTIONS 4000
#define SPARE_DESCRIPTORS 200
#define MAINTENANCE_BUDGET_NS (60 * NS_PER_S)

struct fleet_server {
	const struct store_options *store_options;
	struct api api; // its store belongs to this server
	struct ingest *ingest;
	struct http_server *http;
	sigset_t stop_signals;
	_Atomic uint64_t maintenance_failures;
};

// Each agent that waits for its acknowledgement holds a connection.
static unsigned allow_connections(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return MIN(MAX(limit.rlim_cur, 2 * SPARE_DESCRIPTORS) - SPARE_DESCRIPTORS, MAX_CONNECTIONS);
}

static struct error *write_metrics(void *context, FILE *out)
{
	const struct fleet_server *server = context;
	struct http_load load = http_server_load(server->http);
	ingest_write_metrics(server->ingest, load.refused_uploads, out);
	metrics_write(out, "http_request_bytes", "Memory for the uploads that are in progress.",
		      (double)load.request_bytes);
	metrics_write(out, "http_reply_bytes", "Memory of the replies that are not yet sent.",
		      (double)load.reply_bytes);
	metrics_write(out, "store_maintenance_failures_total",
		      "Failures to drop or roll up old windows.",
		      (double)server->maintenance_failures);
	regressions_write_metrics(server->api.regressions, out);
	metrics_write_own_cost(out, "server");
	return NULL;
}

static struct error *check_health(void *context)
{
	const struct fleet_server *server = context;
	return ingest_check_health(server->ingest);
}

struct error *fleet_server_start(const struct store_options *store, const struct http_options *http,
				 unsigned regression_percent, struct fleet_server **ret)
{
	CLEANUP(fleet_server_destroy) struct fleet_server *server = xcalloc(1, sizeof(*server));
	// Without a fixed threshold, malloc raises it after a large block is freed, and then keeps
	// such blocks.
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	server->store_options = store;
	struct http_options options = *http;
	options.max_connections = allow_connections();
	struct error *err = http_server_create(&options, &server->http);
	struct store_options writer = *store;
	writer.on_damage = maintenance_warn;
	writer.maintenance_budget_ns = MAINTENANCE_BUDGET_NS;
	err = err ?: store_open(&writer, &server->api.store);
	if (err)
		return err;
	server->api.write_metrics = write_metrics;
	server->api.check_health = check_health;
	server->api.context = server;
	server->ingest =
		ingest_create(server->api.store, store->window_retention_ns ?: store->retention_ns);
	http_server_add(server->http, ingest_routes, server->ingest);
	api_add_routes(&server->api, http, server->http);

	server->stop_signals = stop_signals_block();
	err = regressions_start(server->api.store, &server->api.slots, regression_percent,
				&server->api.regressions);
	err = err ?: http_server_start(server->http);
	if (!err)
		*ret = TAKE(server);
	return err;
}

void fleet_server_destroy(struct fleet_server *server)
{
	if (!server)
		return;
	http_server_destroy(server->http);
	regressions_destroy(server->api.regressions);
	ingest_destroy(server->ingest);
	store_close(server->api.store);
	free(server);
}

const char *fleet_server_url(const struct fleet_server *server)
{
	return http_server_url(server->http);
}

void fleet_server_run(struct fleet_server *server)
{
	struct maintenance maintenance = maintenance_start(server->store_options);
	// Maintenance needs the lock that ingest needs, so the pings stop if the store hangs.
	struct service_watchdog watchdog = service_watchdog_start();
	uint64_t pause_ns = MIN(maintenance.pause_ns, watchdog.interval_ns ?: UINT64_MAX);
	struct timespec pause = {pause_ns / NS_PER_S, pause_ns % NS_PER_S};
	service_manager_notify("READY=1");
	do {
		service_watchdog_ping(&watchdog);
		maintenance_watch_clock(&maintenance);
		CLEANUP(error_destroy)
		struct error *err = store_maintain(server->api.store, maintenance.clock.now_ns);
		server->api.maintenance_is_failing = err != NULL;
		server->maintenance_failures += err != NULL;
		if (err)
			error_print(err, "warning", stderr);
		malloc_trim(0);
	} while (sigtimedwait(&server->stop_signals, NULL, &pause) < 0);
	service_manager_notify("STOPPING=1");
}
