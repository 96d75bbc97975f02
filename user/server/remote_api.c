#include "server/remote_api.h"

#include "base/gzip.h"
#include "base/text.h"
#include "base/units.h"
#include "format/pprof.h"
#include "server/api.h"

static void cleanup_query(struct store_query *query)
{
	VEC_FREE(&query->where);
	VEC_FREE(&query->labels);
}

static struct error *add_detail(struct store_query *query, const char *name)
{
	for (enum detail kind = 0; kind < DETAIL_COUNT; kind++) {
		if (text_equals(detail_names[kind], name)) {
			query->details |= 1U << kind;
			return NULL;
		}
	}
	CLEANUP(free) char *names = text_join(detail_names, DETAIL_COUNT, ", ");
	return error_hint(error_usage("there is no detail called '%s'", name), "there are: %s",
			  names);
}

static struct error *set(struct store_query *query, const char *name, const char *value)
{
	if (text_equals(name, "from_ns"))
		return count_parse(value, 0, UINT64_MAX, &query->from_ns);
	if (text_equals(name, "to_ns"))
		return count_parse(value, 0, UINT64_MAX, &query->to_ns);
	if (text_equals(name, "step_ns"))
		return count_parse(value, 0, INT64_MAX, &query->resolution_ns);
	if (text_equals(name, "detail"))
		return add_detail(query, value);
	if (text_equals(name, "event"))
		query->event = value;
	else if (text_equals(name, "recorded"))
		query->recorded_event = value;
	else if (text_equals(name, "where"))
		VEC_PUSH(&query->where, value);
	else if (text_equals(name, "label"))
		VEC_PUSH(&query->labels, value);
	else if (text_equals(name, "all_labels"))
		query->all_labels = true;
	else if (text_equals(name, "without_stacks"))
		query->without_stacks = true;
	else if (text_equals(name, "spans"))
		query->spans = true;
	else
		return error_usage("/api/v1/sums does not take it");
	return NULL;
}

struct job {
	struct store *store;
	struct store_query *query;
	FILE *out;
};

static struct error *write_sums(void *context, struct query_limits limits)
{
	const struct job *job = context;
	job->query->deadline_ns = limits.deadline_ns;
	job->query->max_memory = limits.max_memory;
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct error *err = store_query(job->store, job->query, &profile);
	if (err)
		return err;
	CLEANUP(vec_free) struct byte_vec pprof = {0}, packed = {0};
	pprof_encode(profile, &pprof);
	gzip_compress(pprof.items, pprof.count, &packed);
	fwrite(packed.items, 1, packed.count, job->out);
	return NULL;
}

struct error *api_get_sums(void *context, const struct http_request *request,
			   struct http_reply *reply)
{
	struct api *api = context;
	CLEANUP(query) struct store_query query = {0};
	VEC_FOREACH(parameter, &request->parameters) {
		struct error *err = set(&query, parameter->name, parameter->value);
		if (err)
			return error_wrap(err, "bad parameter '%s'", parameter->name);
	}
	reply->content_type = "application/octet-stream";
	return query_slots_run(&api->slots, write_sums,
			       &(struct job){api->store, &query, reply->body});
}

struct error *api_get_extent(void *context, UNUSED const struct http_request *request,
			     struct http_reply *reply)
{
	const struct api *api = context;
	struct store_extent extent;
	struct error *err = store_extent(api->store, &extent);
	struct json_object *json = json_object_new_object();
	json_add_u64(json, "start_ns", extent.start_ns);
	json_add_u64(json, "end_ns", extent.end_ns);
	json_add_u64(json, "bytes", extent.bytes);
	http_reply_json(reply, json);
	return err;
}
