#include "support/traffic.h"

#include "base/clock.h"
#include "base/hash.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/state.h"
#include "support/formats.h"

#include <inttypes.h>

static uint64_t to_ns(double ms)
{
	return (uint64_t)(ms * NS_PER_MS);
}

struct profile *traffic_create(void)
{
	struct profile *profile = sketch_create(NULL, 0);
	profile_add_event(profile, &(struct event){"wall", UNIT_NANOSECONDS, 10 * NS_PER_MS, true});
	return profile;
}

static uint32_t with_labels(struct profile *profile, uint32_t labels, const char *list)
{
	for (char *rest = list ? format("%s", list) : NULL, *value; (value = strsep(&rest, ","));) {
		const char *key = strsep(&value, "=");
		labels = profile_set_label(profile, labels, key, value);
	}
	return labels;
}

static uint64_t *part_of(struct request *row, enum thread_state state)
{
	if (state == STATE_RUNNING)
		return &row->running_ns;
	if (state == STATE_RUNNABLE)
		return &row->runnable_ns;
	return state == STATE_THROTTLED ? &row->throttled_ns : &row->blocked_ns;
}

struct request *traffic_add(struct profile *profile, struct traffic_request request)
{
	uint64_t number = hash_bytes(&profile->requests.count, sizeof(size_t));
	struct request_id id = request_id_format(number);
	struct request row = {
		.start_ns = profile->start_ns + to_ns(request.at_ms),
		.labels =
			with_labels(profile, 0,
				    format("pid=40,thread=exec-%u,tid=%u,endpoint=%s",
					   request.thread, 100 + request.thread, request.endpoint)),
		.context = with_labels(
			profile, 0, format("request=%s,trace_id=%s%s", id.text, id.text, id.text)),
		.flags = request.flags,
	};
	for (const struct traffic_step *step = request.steps; step->state; step++) {
		uint32_t labels = profile_set_label(profile, row.labels, LABEL_STATE, step->state);
		if (step->stack)
			profile_add_sample(
				profile,
				(struct sample){
					.time_ns = row.start_ns + row.duration_ns,
					.count = 1,
					.weight = to_ns(step->ms),
					.stack = sketch_stack(profile, step->stack),
					.labels = with_labels(profile, labels, step->labels),
					.context = row.context,
				});
		*part_of(&row, state_from_name(step->state)) += to_ns(step->ms);
		row.duration_ns += to_ns(step->ms);
	}
	profile_count_request(profile, &row);
	profile_add_request(profile, &row);
	return &profile->requests.items[profile->requests.count - 1];
}

void traffic_pause(struct profile *profile, double at_ms, double ms, double reach_ms,
		   const char *cause, const char *late_stack)
{
	struct pause pause = {
		.start_ns = profile->start_ns + to_ns(at_ms),
		.duration_ns = to_ns(ms),
		.reach_ns = to_ns(reach_ms),
		.labels = with_labels(profile, 0, "pid=40"),
		.cause = profile_add_string(profile, cause),
	};
	if (late_stack) {
		pause.late_stack = sketch_stack(profile, late_stack);
		pause.late_labels = with_labels(profile, pause.labels, "thread=batch,tid=99");
	}
	profile_add_pause(profile, &pause);
}

struct profile *traffic_random(uint64_t seed)
{
	static const char *const endpoints[] = {"GET /order/{id}", "POST /<b>\x1b[2J"};
	struct profile *profile = traffic_create();
	for (size_t left = 100 + random_below(&seed, 200); left; left--) {
		struct traffic_request request = {
			.endpoint = endpoints[random_below(&seed, 2)],
			.at_ms = (double)random_below(&seed, 9000),
			.thread = random_below(&seed, 4),
			.flags = random_below(&seed, 20) ? 0 : 1U << random_below(&seed, 5),
			.steps = {{"java/lang/Thread.run;shop/Cart.total", "running", 1},
				  {NULL, "runnable", (double)random_below(&seed, 3)},
				  {NULL, "throttled", (double)random_below(&seed, 2)},
				  {"java/lang/Thread.run;shop/Stock.ask;read", "net",
				   random_below(&seed, 30) ? 2 : 200, "peer=10.0.0.7:5432"}},
		};
		struct request *row = traffic_add(profile, request);
		row->queued_ns = random_below(&seed, NS_PER_MS);
		const struct sample *wait = &profile->samples.items[profile->samples.count - 1];
		profile_add_duration(profile, DISTRIBUTION_WAITS, wait->stack, wait->labels,
				     wait->time_ns, wait->weight, 1)
			->estimated = request.thread == 1;
	}
	traffic_pause(profile, 100, 3, 0.1, "G1CollectForAllocation", NULL);
	profile->pauses.items[0].gc_cause = profile_add_string(profile, "G1 Evacuation Pause");
	traffic_pause(profile, (double)random_below(&seed, 9000), 80, 70, "ThreadDump",
		      "java/lang/Thread.run;shop/Batch.sum");
	return profile;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void describe(const struct profile *profile, uint32_t stack_id, uint32_t first,
		     uint32_t second, FILE *out)
{
	struct stack stack = profile_stack(profile, stack_id);
	for (size_t i = 0; i < stack.depth; i++)
		fprintf(out, " %s", profile_frame_name(profile, stack.frames[i]));
	for (int set = 0; set < 2; set++) {
		struct labels labels = profile_labels(profile, set ? second : first);
		CLEANUP(vec_free) struct string_vec texts = {0};
		for (size_t i = 0; i < labels.count; i++)
			VEC_PUSH(&texts,
				 format("%s=%s", profile_string(profile, labels.items[i].key),
					profile_string(profile, labels.items[i].value)));
		VEC_SORT(&texts, compare_texts);
		fputs(" |", out);
		VEC_FOREACH(text, &texts)
			fprintf(out, " %s", *text);
	}
	fputc('\n', out);
}

#define PRINT_NUMBERS(out, ...) \
	({ \
		const uint64_t numbers_[] = {__VA_ARGS__}; \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(numbers_); i_++) \
			fprintf(out, " %" PRIu64, numbers_[i_]); \
	})

char *traffic_describe(const struct profile *profile)
{
	struct blob text;
	FILE *out = blob_open(&text);
	VEC_FOREACH(sample, &profile->samples) {
		PRINT_NUMBERS(out, sample->time_ns, sample->count, sample->weight);
		describe(profile, sample->stack, sample->labels, sample->context, out);
	}
	VEC_FOREACH(row, &profile->requests) {
		PRINT_NUMBERS(out, row->start_ns, row->duration_ns, row->queued_ns, row->running_ns,
			      row->runnable_ns, row->throttled_ns, row->blocked_ns, row->flags);
		describe(profile, 0, row->labels, row->context, out);
	}
	VEC_FOREACH(row, &profile->distributions) {
		PRINT_NUMBERS(out, row->kind, row->estimated, row->longest_start_ns,
			      row->histogram.count, row->histogram.sum_ns, row->histogram.max_ns);
		VEC_FOREACH(bucket, &row->histogram.buckets)
			PRINT_NUMBERS(out, bucket->index, bucket->count);
		describe(profile, row->stack, row->labels, 0, out);
	}
	VEC_FOREACH(row, &profile->pauses) {
		PRINT_NUMBERS(out, row->start_ns, row->duration_ns, row->reach_ns);
		fprintf(out, " %s %s", profile_string(profile, row->cause),
			profile_string(profile, row->gc_cause));
		describe(profile, row->late_stack, row->labels, row->late_labels, out);
	}
	fclose(out);
	return blob_keep(text).data;
}
