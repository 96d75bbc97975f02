#include "server/api_parameters.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_LIMIT 10000

static const char *const selectors[] = {"event", "from", "to", "where", "slower-than", NULL};

static struct error *parse_step(const char *value, uint64_t *ret_ns)
{
	struct error *err = duration_parse(value, NS_PER_S, ret_ns);
	if (!err && (!*ret_ns || *ret_ns % NS_PER_S))
		return error_usage("a step is a whole number of seconds");
	return err;
}

static struct error *set(struct api_parameters *parameters, const char *name, const char *value)
{
	struct query *query = &parameters->query;
	bool is_on = !text_equals(value, "false") && !text_equals(value, "0");
	if (text_equals(name, "format"))
		return format_by_name(value, &parameters->format);
	if (text_equals(name, "step"))
		return parse_step(value, &parameters->step_ns);
	if (text_equals(name, "limit"))
		return count_parse(value, 1, MAX_LIMIT, &parameters->limit);
	if (text_equals(name, "charge"))
		return charge_parse(value, &query->charge);
	if (text_starts_with(name, "base_"))
		return view_set(&parameters->base, name + strlen("base_"), value);
	if (text_equals(name, "by")) {
		// The store must know the label, so the query groups by it instead of the view.
		struct error *err = view_set(&query->view, name, value);
		query->by = TAKE(query->view.by.label);
		return err;
	}
	if (text_equals(name, "event"))
		query->events = *value ? value : NULL;
	else if (text_equals(name, "before"))
		parameters->before = value;
	else if (text_equals(name, "after"))
		parameters->after = value;
	else if (text_equals(name, "download"))
		parameters->download = is_on;
	else if (text_equals(name, "times"))
		query->wants_times = query->wants_viewer = is_on;
	else if (text_equals(name, "tables"))
		query->wants_tables = query->skips_waits = is_on;
	else if (text_equals(name, "merged"))
		query->view.merge_processes = is_on;
	else if (text_equals(name, "absolute"))
		parameters->absolute = is_on;
	else
		return view_set(&query->view, name, value);
	return NULL;
}

struct error *api_parameters_parse(const struct http_request *request, const char *const *accepted,
				   struct api_parameters *ret)
{
	VEC_FOREACH(parameter, &request->parameters) {
		const char *name = parameter->name;
		struct error *err;
		if (text_matches_any(name, selectors) || text_matches_any(name, accepted))
			err = set(ret, name, parameter->value);
		else if (text_matches_any(ANY_VIEW_OPTION, accepted))
			err = view_set(&ret->query.view, name, parameter->value);
		else
			err = error_usage("%s does not take it", request->path);
		if (err)
			return error_wrap(err, "bad parameter '%s'", name);
	}
	if (ret->query.view.by.time && !text_matches_any(BY_TIME, accepted))
		return error_hint(
			error_usage("%s does not take by=time", request->path),
			"/api/v1/profile does, and /api/v1/timeline has the weights over time");
	if (ret->format)
		query_add_format(&ret->query, ret->format);
	return NULL;
}
