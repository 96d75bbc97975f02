#include "server/health.h"

#include "base/clock.h"
#include "base/version.h"
#include "server/api.h"
#include "server/metrics.h"

#include <inttypes.h>

struct error *api_get_status(void *context, UNUSED const struct http_request *request,
			     struct http_reply *reply)
{
	const struct api *api = context;
	struct store_extent extent;
	struct error *err = store_extent(api->store, &extent);
	struct json_object *status = json_object_new_object();
	json_add_string(status, "version", SMOLDER_VERSION);
	json_add_double(status, "now", "%.3f", (double)clock_unix_ns() / NS_PER_S);
	json_add_double(status, "start", "%.3f", (double)extent.start_ns / NS_PER_S);
	json_add_double(status, "end", "%.3f", (double)extent.end_ns / NS_PER_S);
	json_add_u64(status, "bytes", extent.bytes);
	http_reply_json(reply, status);
	return err;
}

struct error *api_get_health(void *context, UNUSED const struct http_request *request,
			     struct http_reply *reply)
{
	const struct api *api = context;
	struct store_extent extent;
	struct store_health health = {0};
	struct error *err = NULL;
	// This route needs no token, so it leaves out the cause, which names the store.
	if (error_discard(store_extent(api->store, &extent) ?: store_health(api->store, &health)))
		err = error_hint(error_create("the store cannot be read"),
				 "/api/v1/status says why");
	else if (api->check_health)
		err = api->check_health(api->context);
	reply->status = err ? 503 : 0;
	reply->content_type = "text/plain";
	// A restart would mend neither of these, so the status stays 200.
	if (health.damaged_windows)
		fprintf(reply->body, "degraded: %" PRIu64 " stored %s damaged\n",
			health.damaged_windows,
			health.damaged_windows == 1 ? "window is" : "windows are");
	else if (api->maintenance_is_failing)
		fputs("degraded: old windows cannot be dropped or rolled up\n", reply->body);
	else
		fputs("ok\n", reply->body);
	return err;
}

struct error *api_get_metrics(void *context, UNUSED const struct http_request *request,
			      struct http_reply *reply)
{
	const struct api *api = context;
	FILE *out = reply->body;
	reply->content_type = "text/plain; version=0.0.4; charset=utf-8";
	metrics_describe(out, "build_info", "Always 1, with the version as a label.");
	metrics_add(out, "build_info", "version", SMOLDER_VERSION, 1);
	struct store_extent extent;
	struct store_health health = {0};
	bool is_up = !error_discard(store_extent(api->store, &extent)
					    ?: store_health(api->store, &health));
	metrics_write(out, "store_up", "Whether the store can be read.", is_up);
	// Zeros would say that the store is empty and sound, which is not known.
	if (!is_up)
		return api->write_metrics(api->context, out);
	metrics_write(out, "store_damaged_windows", "Stored windows that were found damaged.",
		      (double)health.damaged_windows);
	metrics_write(out, "store_bytes", "The size of the store.", (double)extent.bytes);
	metrics_write(out, "store_newest_timestamp_seconds", "When the newest window ended.",
		      (double)extent.end_ns / NS_PER_S);
	return api->write_metrics(api->context, out);
}
