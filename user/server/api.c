#include "server/api.h"

#include "format/text/by_time.h"
#include "query/by_time.h"
#include "query/comparison.h"
#include "query/json.h"
#include "server/api_parameters.h"
#include "server/health.h"
#include "server/regressions.h"
#include "server/remote_api.h"
#include "viewer/assets.h"

#include <errno.h>
#include <string.h>

#define DEFAULT_SERIES 20
#define DEFAULT_VALUES 100
#define MAX_TIMELINE_CELLS (4 << 20)
#define BYTES_PER_TIMELINE_CELL 32

// An SVG or HTML profile runs its own script, and may reach nothing.
#define PROFILE_CONTENT_POLICY \
	"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " \
	"img-src data: blob:; base-uri 'none'; form-action 'none'"

// One request to a route that runs a query.
struct job {
	struct error *(*run)(struct store *store, const struct api_parameters *parameters,
			     struct http_reply *reply);
	struct store *store;
	struct api_parameters *parameters;
	struct http_reply *reply;
};

static struct error *run_job(void *context, struct query_limits limits)
{
	const struct job *job = context;
	job->parameters->query.deadline_ns = limits.deadline_ns;
	job->parameters->query.max_memory = limits.max_memory;
	return job->run(job->store, job->parameters, job->reply);
}

static struct error *
run_query(struct api *api, const struct http_request *request, const char *const *accepted,
	  struct error *(*run)(struct store *store, const struct api_parameters *parameters,
			       struct http_reply *reply),
	  struct http_reply *reply)
{
	CLEANUP(api_parameters_clear)
	struct api_parameters parameters = {.query.warnings = &reply->warnings};
	return api_parameters_parse(request, accepted, &parameters)
		       ?: query_slots_run(&api->slots, run_job,
					  &(struct job){run, api->store, &parameters, reply});
}

// Takes ownership of the document.
static void reply_with_warnings(struct http_reply *reply, struct json_object *document)
{
	struct json_object *list = json_add_array(document, "warnings");
	for (uint32_t id = 0; id < intern_count(&reply->warnings); id++)
		json_add_string(list, NULL, intern_data(&reply->warnings, id));
	http_reply_json(reply, document);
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

static struct error *write_by_time(struct store *store, const struct query *query,
				   const struct format *format, struct http_reply *reply)
{
	if (!format->has_time_rows)
		return error_usage("by=time writes one table, as text");
	CLEANUP(time_report_clear) struct time_report report = {0};
	struct error *err = query_by_time(store, query, query->view.by.step_ns, &report);
	if (!err)
		text_write_by_time(report.profile, &report.view, &report.rows, reply->body);
	return err;
}

static struct error *write_profile(struct store *store, const struct api_parameters *parameters,
				   struct http_reply *reply)
{
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	const struct format *format;
	struct view view;
	struct error *err = prepare_file(parameters, "profile", reply, &format);
	if (err)
		return err;
	struct query query = parameters->query;
	if (query.view.by.time)
		return write_by_time(store, &query, format, reply);
	query_add_format(&query, format);
	err = query_profile(store, &query, &profile, &view);
	return err ?: format_write(format, profile, &view, reply->body);
}

static struct error *write_diff(struct store *store, const struct api_parameters *parameters,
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

static struct error *write_timeline(struct store *store, const struct api_parameters *parameters,
				    struct http_reply *reply)
{
	CLEANUP(breakdown_clear) struct breakdown breakdown = {0};
	const struct query *query = &parameters->query;
	size_t limit = parameters->limit ?: DEFAULT_SERIES;
	struct error *err = breakdown_by_time(store, query, parameters->step_ns, &breakdown);
	size_t cells = MIN(limit, breakdown.shares.count) * breakdown.buckets;
	if (!err && cells > MIN(MAX_TIMELINE_CELLS, query->max_memory / BYTES_PER_TIMELINE_CELL))
		err = error_hint(error_errno(EFBIG, "cannot list so many series and buckets"),
				 "lower the limit, or widen the step");
	if (!err)
		reply_with_warnings(reply, timeline_to_json(&breakdown, query->by, limit));
	return err;
}

static struct error *write_labels(struct store *store, const struct api_parameters *parameters,
				  struct http_reply *reply)
{
	CLEANUP(breakdown_clear) struct breakdown breakdown = {0};
	struct error *err = breakdown_by_labels(store, &parameters->query, true, &breakdown);
	if (!err)
		reply_with_warnings(
			reply, labels_to_json(&breakdown, parameters->limit ?: DEFAULT_VALUES));
	return err;
}

static struct error *write_top(struct store *store, const struct api_parameters *parameters,
			       struct http_reply *reply)
{
	CLEANUP(fleet_result_clear) struct fleet_result result = {0};
	struct error *err = fleet_top(store, &parameters->query, &result);
	if (!err)
		reply_with_warnings(reply,
				    top_to_json(&result, parameters->limit ?: DEFAULT_SERIES));
	return err;
}

static struct error *write_outliers(struct store *store, const struct api_parameters *parameters,
				    struct http_reply *reply)
{
	CLEANUP(fleet_result_clear) struct fleet_result result = {0};
	struct error *err = fleet_outliers(store, &parameters->query, &result);
	if (!err)
		reply_with_warnings(reply,
				    outliers_to_json(&result, parameters->limit ?: DEFAULT_SERIES));
	return err;
}

static struct error *write_compare(struct store *store, const struct api_parameters *parameters,
				   struct http_reply *reply)
{
	CLEANUP(fleet_result_clear) struct fleet_result result = {0};
	struct error *err = fleet_compare(store, &parameters->query, parameters->before,
					  parameters->after, &result);
	if (!err)
		reply_with_warnings(reply, sides_to_json(&result));
	return err;
}

static struct error *get_profile(void *api, const struct http_request *request,
				 struct http_reply *reply)
{
	static const char *const accepted[] = {"format", "download",	  "times",
					       "tables", "merged",	  "by",
					       BY_TIME,	 ANY_VIEW_OPTION, NULL};
	return run_query(api, request, accepted, write_profile, reply);
}

static struct error *get_diff(void *api, const struct http_request *request,
			      struct http_reply *reply)
{
	static const char *const accepted[] = {"format",     "download",      "by",
					       "absolute",   "base_from",     "base_to",
					       "base_where", ANY_VIEW_OPTION, NULL};
	return run_query(api, request, accepted, write_diff, reply);
}

static struct error *get_timeline(void *api, const struct http_request *request,
				  struct http_reply *reply)
{
	static const char *const accepted[] = {"step", "by", "limit", "idle", "state", NULL};
	return run_query(api, request, accepted, write_timeline, reply);
}

static struct error *get_labels(void *api, const struct http_request *request,
				struct http_reply *reply)
{
	static const char *const accepted[] = {"limit", "idle", "state", NULL};
	return run_query(api, request, accepted, write_labels, reply);
}

static const char *const ranking_parameters[] = {"by", "limit", "idle", "state", "charge", NULL};

static struct error *get_top(void *api, const struct http_request *request,
			     struct http_reply *reply)
{
	return run_query(api, request, ranking_parameters, write_top, reply);
}

static struct error *get_outliers(void *api, const struct http_request *request,
				  struct http_reply *reply)
{
	return run_query(api, request, ranking_parameters, write_outliers, reply);
}

static struct error *get_compare(void *api, const struct http_request *request,
				 struct http_reply *reply)
{
	static const char *const accepted[] = {"by", "before", "after", "idle", "state", NULL};
	return run_query(api, request, accepted, write_compare, reply);
}

static struct error *get_regressions(void *context, UNUSED const struct http_request *request,
				     struct http_reply *reply)
{
	const struct api *api = context;
	http_reply_json(reply, regressions_to_json(api->regressions));
	return NULL;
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

static const struct http_route routes[] = {
	{"/api/v1/profile", get_profile},
	{"/api/v1/diff", get_diff},
	{"/api/v1/timeline", get_timeline},
	{"/api/v1/labels", get_labels},
	{"/api/v1/top", get_top},
	{"/api/v1/outliers", get_outliers},
	{"/api/v1/compare", get_compare},
	{"/api/v1/status", api_get_status},
	{"/api/v1/sums", api_get_sums},
	{"/api/v1/extent", api_get_extent},
	{"/api/v1/regressions", get_regressions},
	{"/metrics", api_get_metrics},
	{"/healthz", api_get_health, HTTP_PUBLIC},
	{"*", get_asset, HTTP_PUBLIC},
	{0},
};

void api_add_routes(struct api *api, const struct http_options *options, struct http_server *server)
{
	static const struct http_route public_metrics[] = {
		{"/metrics", api_get_metrics, HTTP_PUBLIC}, {0}};
	api->slots.memory = options->query_memory;
	if (options->public_metrics)
		http_server_add(server, public_metrics, api);
	http_server_add(server, routes, api);
}
