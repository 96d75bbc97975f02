#include "format/viewer_data.h"

#include "base/clock.h"
#include "base/gzip.h"
#include "base/json.h"
#include "base/protobuf.h"
#include "format/format.h"
#include "format/viewer_report.h"
#include "format/viewer_spans.h"
#include "format/viewer_stacks.h"
#include "profile/analysis/measure.h"

#define FINEST_STEP_NS (10 * NS_PER_MS)
#define YEAR_2000_NS (946684800 * NS_PER_S)

struct group {
	uint32_t event, labels;
};

enum column {
	SAMPLE_NODE,
	SAMPLE_GROUP,
	SAMPLE_STEP,
	SAMPLE_COUNT,
	SAMPLE_WEIGHT,
	SAMPLE_REQUEST,
	COLUMN_COUNT
};

struct encoder {
	const struct profile *profile;
	enum viewer_detail detail;
	uint64_t start_ns, end_ns;
	uint64_t step_ns; // or 0 without times

	struct viewer_stacks *stacks;
	struct intern groups; // of struct group
	uint32_t sample_count;
	uint64_t last_node, last_step, last_request;
	struct byte_vec columns[COLUMN_COUNT];
	struct viewer_spans spans;
	struct request_index requests; // unused unless the profile has requests
};

static void cleanup_encoder_clear(struct encoder *encoder)
{
	viewer_stacks_destroy(encoder->stacks);
	intern_clear(&encoder->groups);
	viewer_spans_clear(&encoder->spans);
	request_index_clear(&encoder->requests);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		VEC_FREE(&encoder->columns[i]);
}

bool time_is_date(uint64_t time_ns)
{
	return time_ns >= YEAR_2000_NS;
}

// Widens the window to the samples' times, if they have any.
static void find_steps(struct encoder *encoder)
{
	uint64_t step_ns = MAX(encoder->profile->resolution_ns, FINEST_STEP_NS);
	VEC_FOREACH(sample, &encoder->profile->samples) {
		if (!sample->time_ns)
			continue;
		encoder->step_ns = step_ns;
		if (!encoder->start_ns || sample->time_ns < encoder->start_ns)
			encoder->start_ns = sample->time_ns;
		encoder->end_ns = MAX(encoder->end_ns, sample->time_ns + 1);
	}
	// A store's steps start at round times. The page's steps must too, so that a selected range
	// covers whole windows.
	if (encoder->step_ns >= NS_PER_S)
		encoder->start_ns -= encoder->start_ns % step_ns;
}

static void add_sample(struct encoder *encoder, const struct sample *sample, uint32_t labels)
{
	struct byte_vec *columns = encoder->columns;
	struct group group = {sample->event, labels};
	bool timed = encoder->step_ns && sample->time_ns;
	viewer_add_delta(&columns[SAMPLE_NODE], &encoder->last_node,
			 viewer_stacks_add(encoder->stacks, sample));
	protobuf_varint(&columns[SAMPLE_GROUP],
			intern_add(&encoder->groups, &group, sizeof(group)));
	viewer_add_delta(&columns[SAMPLE_STEP], &encoder->last_step,
			 timed ? (sample->time_ns - encoder->start_ns) / encoder->step_ns : 0);
	protobuf_varint(&columns[SAMPLE_COUNT], sample->count);
	protobuf_varint(&columns[SAMPLE_WEIGHT], sample->weight);
	if (encoder->requests.profile) {
		const struct request *request =
			request_index_find(&encoder->requests, sample->context);
		viewer_add_delta(&columns[SAMPLE_REQUEST], &encoder->last_request,
				 request ? request - encoder->profile->requests.items + 1 : 0);
	}
	encoder->sample_count++;
}

static void write_group(const struct profile *profile, const struct group *group,
			struct json_writer *json)
{
	json_begin_object(json, NULL);
	json_put_string(json, "event", profile->events.items[group->event].name);
	viewer_write_labels(profile, group->labels, json);
	json_end_object(json);
}

static void write_recording(const struct profile *profile, struct json_writer *json)
{
	static const char *const units[] = {[UNIT_EVENTS] = "events",
					    [UNIT_NANOSECONDS] = "nanoseconds",
					    [UNIT_BYTES] = "bytes"};
	struct json_object *properties = json_object_new_object();
	VEC_FOREACH(property, &profile->properties)
		json_add_string(properties, property->key, property->value);
	json_put(json, "properties", properties);

	struct json_object *events = json_object_new_array();
	VEC_FOREACH(event, &profile->events) {
		struct json_object *item = json_add_object(events, NULL);
		json_add_string(item, "name", event->name);
		json_add_string(item, "unit", units[event->unit]);
		json_add_bool(item, "weighted", event->weighted);
		if (event_is_level(event))
			json_add_string(item, "level",
					event_has(event, TRAIT_COUNTS_OBJECTS) ? "objects"
									       : "bytes");
	}
	json_put(json, "events", events);

	struct json_object *losses = json_object_new_object();
	VEC_FOREACH(loss, &profile->losses)
		json_add_u64(losses, loss->cause, loss->count);
	json_put(json, "losses", losses);

	json_begin_array(json, "warnings");
	VEC_FOREACH(warning, &profile->warnings)
		json_put_string(json, NULL, *warning);
	json_end_array(json);
}

static void write_request_ids(const struct profile *profile, struct json_writer *json)
{
	json_begin_array(json, "requestIds");
	VEC_FOREACH(request, &profile->requests)
		json_put_string(json, NULL,
				profile_label(profile, request->context, LABEL_REQUEST) ?: "");
	json_end_array(json);
}

static void write_header(const struct encoder *encoder, const struct graph *graph, FILE *out)
{
	const struct profile *profile = encoder->profile;
	uint64_t start_ns = encoder->start_ns, end_ns = MAX(encoder->end_ns, start_ns);
	CLEANUP(json_writer_clear) struct json_writer writer = {out};
	struct json_writer *json = &writer;
	json_begin_object(json, NULL);
	json_put_u64(json, "version", VIEWER_DATA_VERSION);
	json_put_u64(json, "startMs", time_is_date(start_ns) ? start_ns / NS_PER_MS : 0);
	json_put(json, "durationMs",
		 json_new_double("%.3f", (double)(end_ns - start_ns) / NS_PER_MS));
	uint64_t lead_ns = profile->start_ns - MIN(start_ns, profile->start_ns);
	json_put_u64(json, "leadMs", lead_ns / NS_PER_MS);
	json_put_u64(json, "stepMs", encoder->step_ns / NS_PER_MS);
	json_put(json, "minWidthPercent", json_new_double("%g", graph->view->min_width_percent));
	write_recording(profile, json);
	CLEANUP(free) char *title = graph_title(graph, NULL);
	json_put_string(json, "title", title);
	CLEANUP(free) char *filters = graph_describe_filters(graph);
	json_put_string(json, "filters", filters);
	viewer_stacks_write_names(encoder->stacks, json);
	if (encoder->detail != VIEWER_ONE_GRAPH && !graph->baseline)
		viewer_report_write(graph, json);
	if (encoder->detail == VIEWER_WITH_IDS)
		write_request_ids(profile, json);
	json_begin_array(json, "groups");
	for (size_t i = 0; i < intern_count(&encoder->groups); i++)
		write_group(profile, intern_data(&encoder->groups, i), json);
	json_end_array(json);
	viewer_spans_write_details(&encoder->spans, profile, json);
	json_end_object(json);
}

static void pack(const struct encoder *encoder, const struct graph *graph, struct byte_vec *out)
{
	CLEANUP(free) char *header = NULL;
	size_t header_size = 0;
	FILE *stream = open_memstream(&header, &header_size);
	write_header(encoder, graph, stream);
	fclose(stream);

	CLEANUP(vec_free) struct byte_vec plain = {0};
	protobuf_varint(&plain, header_size);
	VEC_APPEND(&plain, header, header_size);
	VEC_APPEND(&plain, encoder->spans.tables.items, encoder->spans.tables.count);
	viewer_stacks_pack(encoder->stacks, &plain);
	protobuf_varint(&plain, encoder->sample_count);
	for (enum column i = 0; i < COLUMN_COUNT; i++)
		VEC_APPEND(&plain, encoder->columns[i].items, encoder->columns[i].count);
	gzip_compress(plain.items, plain.count, out);
}

static void encode(const struct profile *profile, const struct graph *graph,
		   enum viewer_detail detail, struct byte_vec *out)
{
	CLEANUP(encoder_clear)
	struct encoder encoder = {profile, detail, profile->start_ns, profile->end_ns};
	bool is_whole = detail != VIEWER_ONE_GRAPH;
	encoder.stacks = viewer_stacks_create(profile, graph->view, is_whole);
	if (is_whole)
		find_steps(&encoder);
	viewer_spans_encode(&encoder.spans, is_whole ? profile : &(struct profile){0},
			    encoder.start_ns);
	if (is_whole && profile->requests.count)
		encoder.requests.profile = profile;
	if (is_whole) {
		VEC_FOREACH(sample, &profile->samples)
			add_sample(&encoder, sample, sample->labels);
	} else {
		struct measure measure = measure_event(profile, graph->view, 0, IDLE_AS_VIEWED);
		VEC_FOREACH(sample, &profile->samples) {
			if (measure_amount(&measure, sample))
				add_sample(&encoder, sample, 0);
		}
	}
	pack(&encoder, graph, out);
}

static void write_base64(const struct byte_vec *data, FILE *out)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < data->count; at += 3) {
		size_t size = MIN(data->count - at, 3);
		uint32_t bits = 0;
		for (size_t i = 0; i < size; i++)
			bits |= (uint32_t)data->items[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			fputc_unlocked(i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
	}
}

void viewer_data_embed(const struct graph *graph, enum viewer_detail detail, const char *tag,
		       FILE *out)
{
	const struct profile *profiles[] = {graph->baseline, graph->profile};
	for (size_t i = !graph->baseline; i < ARRAY_SIZE(profiles); i++) {
		CLEANUP(vec_free) struct byte_vec data = {0};
		encode(profiles[i], graph, detail, &data);
		fprintf(out, "<%s class=\"profile-data\" type=\"application/gzip\">", tag);
		write_base64(&data, out);
		fprintf(out, "</%s>\n", tag);
	}
}

void viewer_adjust_view(struct view *view)
{
	view->slower_than = NULL;
	// A pattern may name a frame as the view spells it, so -s is postponed only if there are no
	// patterns.
	if (view->simple && !view->include.count && !view->exclude.count &&
	    !view->idle_frames.count && !view->busy_frames.count)
		view->simple = view->dot = false;
}

struct error *viewer_write(const struct profile *profile, const struct view *view,
			   void (*write)(const struct graph *graph, FILE *out), FILE *out)
{
	struct graph graph = {.profile = profile, .view = view};
	CLEANUP(profile_destroy) struct profile *slow = NULL;
	if (view->slower_than) {
		struct view only_slow = {.slower_than = view->slower_than, .merge_processes = true};
		struct error *err = view_apply(&only_slow, profile, &slow);
		if (err)
			return err;
		if (!slow->samples.count)
			profile_warn(slow, "no request with samples was slower than %s",
				     view->slower_than);
		graph.profile = slow;
		graph.with_fast_requests = profile;
	}
	write(&graph, out);
	return NULL;
}

static void write_bare(const struct graph *graph, FILE *out)
{
	CLEANUP(vec_free) struct byte_vec data = {0};
	encode(graph->profile, graph, VIEWER_WITH_IDS, &data);
	fwrite(data.items, 1, data.count, out);
}

static struct error *write_viewer_data(const struct profile *profile, const struct view *view,
				       FILE *out)
{
	return viewer_write(profile, view, write_bare, out);
}

const struct format viewer_format = {
	.name = "viewer",
	.content_type = "application/octet-stream",
	.binary = true,
	.adjust_view = viewer_adjust_view,
	.write = write_viewer_data,
};
