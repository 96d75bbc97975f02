#include "format/viewer_report.h"

#include "format/text/request_report.h"

enum {
	MAX_ENDPOINTS = 200,
	MAX_SLOWEST = 30,
	MAX_PARTS = 3
};

struct writer {
	const struct graph *graph;
	struct request_writer phrases;
	char *text; // what `phrases` has written
	size_t size;
	struct json_writer *json;
};

// Makes a string of what was written since the last call.
static void put_phrase(struct writer *writer, const char *key)
{
	fputc('\0', writer->phrases.out);
	fflush(writer->phrases.out);
	json_put_string(writer->json, key, writer->text);
	rewind(writer->phrases.out);
}

// Writes the number of the matching request in the graph's profile, which may have fewer requests
// than the report's profile. The numbers count from 1, and 0 means none.
static void put_row(const struct writer *writer, uint64_t start_ns, uint64_t least_ns)
{
	const struct profile *profile = writer->graph->profile;
	size_t row = 0;
	for (size_t i = 0; !row && i < profile->requests.count; i++)
		if (profile->requests.items[i].start_ns == start_ns &&
		    profile->requests.items[i].duration_ns >= least_ns)
			row = i + 1;
	json_put_u64(writer->json, "request", row);
}

static void write_causes(struct writer *writer)
{
	const struct cause *causes[REQUEST_MAX_FINDINGS];
	size_t count = request_list_findings(writer->phrases.report, causes);
	json_begin_array(writer->json, "causes");
	for (size_t i = 0; i < count; i++) {
		json_begin_object(writer->json, NULL);
		put_row(writer, causes[i]->longest_start_ns, 0);
		json_end_object(writer->json);
	}
	json_end_array(writer->json);
}

static void write_endpoints(const struct writer *writer)
{
	static const double percents[] = {50, 90, 99, 100};
	const struct slow_requests *report = writer->phrases.report;
	struct json_writer *json = writer->json;
	json_put_u64(json, "endpointCount", report->endpoints.count);
	json_begin_array(json, "endpoints");
	for (size_t i = 0; i < MIN(report->endpoints.count, MAX_ENDPOINTS); i++) {
		const struct endpoint_group *group = report->endpoints.items[i].group;
		json_begin_object(json, NULL);
		json_put_string(json, "name", group->name);
		json_put_string(json, "service",
				report->table->several_services ? group->service : "");
		json_put_u64(json, "count", group->durations.count);
		json_put_u64(json, "slow", report->endpoints.items[i].slow);
		json_begin_array(json, "percentilesNs");
		for (size_t k = 0; k < ARRAY_SIZE(percents); k++)
			json_put_u64(json, NULL, endpoint_group_percentile(group, percents[k]));
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_listed(struct writer *writer, const struct listed_request *listed)
{
	const struct request *request = listed->request;
	const struct profile *profile = writer->phrases.report->profile;
	struct json_writer *json = writer->json;
	json_begin_object(json, NULL);
	put_row(writer, request->start_ns, request->duration_ns);
	json_put_string(json, "endpoint", listed->group->name);
	json_put_u64(json, "startMs", request->start_ns / NS_PER_MS);
	json_put_u64(json, "durationNs", request->duration_ns);
	json_put_string(json, "traceId",
			profile_label(profile, request->context, LABEL_TRACE_ID) ?: "");
	json_begin_array(json, "parts");
	for (size_t i = 0; i < MIN(listed->parts.count, MAX_PARTS); i++) {
		const struct request_part *part = &listed->parts.items[i];
		if (i && part->ns < request->duration_ns / 20)
			break;
		json_begin_object(json, NULL);
		json_put_u64(json, "ns", part->ns);
		json_put_string(json, "state", request_part_state(part));
		request_write_part(&writer->phrases, part, part);
		put_phrase(writer, "text");
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void viewer_report_write(const struct graph *graph, struct json_writer *json)
{
	const struct profile *profile = graph->with_fast_requests ?: graph->profile;
	const struct event *wall = profile_find_event_with(profile, TRAIT_ALL_TIME);
	if (!wall || !profile_has_requests(profile))
		return;
	struct slower_than rule;
	const char *limit = graph->view->slower_than;
	bool has_rule = limit && !error_discard(slower_than_parse(limit, &rule));
	CLEANUP(slow_requests_destroy)
	struct slow_requests *report =
		slow_requests_create(profile, has_rule ? &rule : NULL, MAX_SLOWEST);
	// The frames have their lines and signatures in their names already.
	struct view view = view_only_selection(graph->view);
	view.simple = graph->view->simple;
	struct writer writer = {graph, {report, &view}, .json = json};
	writer.phrases.out = open_memstream(&writer.text, &writer.size);

	json_begin_object(json, "report");
	json_put_string(json, "event", wall->name);
	request_write_verdict(&writer.phrases);
	put_phrase(&writer, "verdict");
	write_causes(&writer);
	request_write_counts(&writer.phrases);
	put_phrase(&writer, "counts");
	write_endpoints(&writer);
	json_begin_array(json, "slowest");
	VEC_FOREACH(listed, &report->slowest)
		write_listed(&writer, listed);
	json_end_array(json);
	request_write_gaps(&writer.phrases);
	put_phrase(&writer, "gaps");
	json_end_object(json);
	fclose(writer.phrases.out);
	free(writer.text);
}
