#include "server/api.h"

#include "base/clock.h"
#include "base/version.h"
#include "query/comparison.h"
#include "query/json.h"
#include "server/api_parameters.h"
#include "server/metrics.h"
#include "server/remote_api.h"
#include "viewer/assets.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#define MAX_RUNNING_QUERIES 4
#define QUERY_PATIENCE_NS (30 * NS_PER_S)
#define MAX_QUERY_BYTES (512 << 20)
#define TURN_POLL_US 10000
#define DEFAULT_SERIES 20
#define DEFAULT_VALUES 100
#define MAX_TIMELINE_CELLS (4 << 20)

// An SVG or HTML profile runs its own script, and may reach nothing.
#define PROFILE_CONTENT_POLICY \
	"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " \
	"img-src data: blob:; base-uri 'none'; form-action 'none'"

struct error *api_take_turn(struct api *api, struct api_limits *ret)
{
	*ret = (struct api_limits){clock_monotonic_ns() + QUERY_PATIENCE_NS, MAX_QUERY_BYTES};
	while (api->running++ >= MAX_RUNNING_QUERIES) {
		api->running--;
		if (clock_monotonic_ns() > ret->deadline_ns)
			return error_errno(ETIMEDOUT, "too many queries are running");
		usleep(TURN_POLL_US);
	}
	return NULL;
}

void api_end_turn(struct api *api)
{
	if (--api->running == 0)
		malloc_trim(0);
}

static struct error *
ask(struct api *api, const struct http_request *request, const char *const *accepted,
    struct error *(*answer)(struct store *store, const struct api_parameters *parameters,
			    struct http_reply *reply),
    struct http_reply *reply)
{
	CLEANUP(api_parameters_clear) struct api_parameters parameters = {0};
	struct api_limits limits;
	struct error *err = api_parameters_parse(request, accepted, &parameters);
	err = err ?: api_take_turn(api, &limits);
	if (err)
		return err;
	parameters.query.deadline_ns = limits.deadline_ns;
	parameters.query.max_memory = limits.max_memory;
	err = answer(api->store, &parameters, reply);
	api_end_turn(api);
	return err;
}

static struct error *prepare_file(const struct api_parameters *parameters, const char *stem,
				  struct http_reply *reply, const struct format **ret)
{
	*ret = parameters->format;
	struct error *err = *ret ? NULL : format_by_name("text", ret);
	if (err)
		return err;
	reply->content_type = (*ret)->content_type;
	reply->content_policy = PROFILE_CONTENT_POLICY;
	if (parameters->download)
		snprintf(reply->file_name, sizeof(reply->file_name), "%s%s", stem,
			 (*ret)->extensions[0]
				 ?: (strstr(reply->content_type, "html") ? ".html" : ""));
	return NULL;
}

static struct error *answer_profile(struct store *store, const struct api_parameters *parameters,
				    struct http_reply *reply)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	const struct format *format;
	struct view view;
	struct error *err = prepare_file(parameters, "profile", reply, &format);
	err = err ?: query_profile(store, &parameters->query, &profile, &view);
	return err ?: format_write(format, profile, &view, reply->body);
}

static struct error *answer_diff(struct store *store, const struct api_parameters *parameters,
				 struct http_reply *reply)
{
	const struct view *base = &parameters->base;
	if (!view_selects(base))
		return error_hint(error_usage("there is nothing to compare with"),
				  "add base_from and base_to, or base_where");
	CLEANUP(comparison_clear) struct comparison comparison = {0};
	const struct format *format;
	struct error *err = prepare_file(parameters, "diff", reply, &format);
	err = err ?: format_check_diff(format);
	err = err
		      ?: comparison_with_base(store, &parameters->query, base, parameters->absolute,
					      &comparison);
	return err ?: format->write_diff(comparison.diff, &comparison.view, reply->body);
}

static struct error *answer_timeline(struct store *store, const struct api_parameters *parameters,
				     struct http_reply *reply)
{
	CLEANUP(breakdown_clear) struct breakdown breakdown = {0};
	const struct query *query = &parameters->query;
	size_t limit = parameters->limit ?: DEFAULT_SERIES;
	struct error *err = breakdown_by_time(store, query, parameters->step_ns, &breakdown);
	if (!err && MIN(limit, breakdown.shares.count) * breakdown.buckets > MAX_TIMELINE_CELLS)
		err = error_hint(error_errno(EFBIG, "cannot list so many series and buckets"),
				 "lower the limit, or widen the step");
	if (!err)
		http_reply_json(reply, timeline_to_json(&breakdown, query->by, limit));
	return err;
}

static struct error *answer_labels(struct store *store, const struct api_parameters *parameters,
				   struct http_reply *reply)
{
	CLEANUP(breakdown_clear) struct breakdown breakdown = {0};
	struct error *err = breakdown_by_labels(store, &parameters->query, true, &breakdown);
	if (!err)
		http_reply_json(reply,
				labels_to_json(&breakdown, parameters->limit ?: DEFAULT_VALUES));
	return err;
}

static struct error *answer_top(struct store *store, const struct api_parameters *parameters,
				struct http_reply *reply)
{
	CLEANUP(fleet_result_clear) struct fleet_result result = {0};
	struct error *err = fleet_top(store, &parameters->query, &result);
	if (!err)
		http_reply_json(reply, top_to_json(&result, parameters->limit ?: DEFAULT_SERIES));
	return err;
}

static struct error *answer_outliers(struct store *store, const struct api_parameters *parameters,
				     struct http_reply *reply)
{
	CLEANUP(fleet_result_clear) struct fleet_result result = {0};
	struct error *err = fleet_outliers(store, &parameters->query, &result);
	if (!err)
		http_reply_json(reply,
				outliers_to_json(&result, parameters->limit ?: DEFAULT_SERIES));
	return err;
}

static struct error *answer_compare(struct store *store, const struct api_parameters *parameters,
				    struct http_reply *reply)
{
	CLEANUP(fleet_result_clear) struct fleet_result result = {0};
	struct error *err = fleet_compare(store, &parameters->query, parameters->before,
					  parameters->after, &result);
	if (!err)
		http_reply_json(reply, sides_to_json(&result));
	return err;
}

static struct error *get_profile(void *api, const struct http_request *request,
				 struct http_reply *reply)
{
	static const char *const accepted[] = {"format", "download", "by", ANY_VIEW_OPTION, NULL};
	return ask(api, request, accepted, answer_profile, reply);
}

static struct error *get_diff(void *api, const struct http_request *request,
			      struct http_reply *reply)
{
	static const char *const accepted[] = {"format",     "download",      "by",
					       "absolute",   "base_from",     "base_to",
					       "base_where", ANY_VIEW_OPTION, NULL};
	return ask(api, request, accepted, answer_diff, reply);
}

static struct error *get_timeline(void *api, const struct http_request *request,
				  struct http_reply *reply)
{
	static const char *const accepted[] = {"step", "by", "limit", "idle", "state", NULL};
	return ask(api, request, accepted, answer_timeline, reply);
}

static struct error *get_labels(void *api, const struct http_request *request,
				struct http_reply *reply)
{
	static const char *const accepted[] = {"limit", "idle", "state", NULL};
	return ask(api, request, accepted, answer_labels, reply);
}

static const char *const ranking_parameters[] = {"by", "limit", "idle", "state", NULL};

static struct error *get_top(void *api, const struct http_request *request,
			     struct http_reply *reply)
{
	return ask(api, request, ranking_parameters, answer_top, reply);
}

static struct error *get_outliers(void *api, const struct http_request *request,
				  struct http_reply *reply)
{
	return ask(api, request, ranking_parameters, answer_outliers, reply);
}

static struct error *get_compare(void *api, const struct http_request *request,
				 struct http_reply *reply)
{
	static const char *const accepted[] = {"by", "before", "after", "idle", "state", NULL};
	return ask(api, request, accepted, answer_compare, reply);
}

static struct error *get_status(void *context, UNUSED const struct http_request *request,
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

static struct error *get_health(void *context, UNUSED const struct http_request *request,
				struct http_reply *reply)
{
	const struct api *api = context;
	struct store_extent extent;
	struct store_health health = {0};
	struct error *err = NULL;
	// Anyone may ask, so the cause, which names the store, stays unsaid.
	if (error_discard(store_extent(api->store, &extent) ?: store_health(api->store, &health)))
		err = error_hint(error_create("the store cannot be read"),
				 "/api/v1/status says why");
	else if (api->check_health)
		err = api->check_health(api->context);
	reply->status = err ? 503 : 0;
	reply->content_type = "text/plain";
	// A restart would not mend the damage, so the status stays 200.
	if (health.damaged_windows)
		fprintf(reply->body, "degraded: %" PRIu64 " stored %s damaged\n",
			health.damaged_windows,
			health.damaged_windows == 1 ? "window is" : "windows are");
	else
		fputs("ok\n", reply->body);
	return err;
}

static struct error *get_metrics(void *context, UNUSED const struct http_request *request,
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
	metrics_write(out, "store_damaged_windows", "Stored windows that were found damaged.",
		      (double)health.damaged_windows);
	metrics_write(out, "store_bytes", "The size of the store.", (double)extent.bytes);
	metrics_write(out, "store_newest_timestamp_seconds", "When the newest window ended.",
		      (double)extent.end_ns / NS_PER_S);
	return api->write_metrics(api->context, out);
}

static struct error *get_asset(UNUSED void *context, const struct http_request *request,
			       struct http_reply *reply)
{
	const struct viewer_asset *asset = viewer_asset_find(request->path);
	if (!asset) {
		reply->status = 404;
		return error_create("there is nothing at %s", request->path);
	}
	reply->content_type = asset->content_type;
	reply->content_policy = VIEWER_CONTENT_POLICY;
	fputs(asset->text, reply->body);
	return NULL;
}

const struct http_route api_routes[] = {
	{"/api/v1/profile", get_profile},   {"/api/v1/diff", get_diff},
	{"/api/v1/timeline", get_timeline}, {"/api/v1/labels", get_labels},
	{"/api/v1/top", get_top},	    {"/api/v1/outliers", get_outliers},
	{"/api/v1/compare", get_compare},   {"/api/v1/status", get_status},
	{"/api/v1/sums", api_get_sums},	    {"/api/v1/extent", api_get_extent},
	{"/metrics", get_metrics},	    {"/healthz", get_health, HTTP_PUBLIC},
	{"*", get_asset, HTTP_PUBLIC},	    {0},
};
