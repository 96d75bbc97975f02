// Writes a profile as a JFR recording of one chunk, in which a tick is a nanosecond.
#include "base/clock.h"
#include "format/format.h"
#include "format/jfr/pools.h"
#include "format/jfr/schema.h"
#include "format/jfr/whole_profile.h"
#include "format/pprof.h"
#include "format/rounding.h"
#include "profile/analysis/measure.h"
#include "profile/model/level_mean.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "profile/model/state.h"

#include <inttypes.h>

// The JDK's events have no count, so each sample is written out. This many events fill about a
// gigabyte, and readers hold a whole chunk in memory.
#define MAX_EVENTS 50000000
#define DEFAULT_WALL_NS (10 * NS_PER_MS)
// These flags of the header say that numbers are compressed, and that no chunk follows.
#define CHUNK_FLAGS 3

// How the samples of one event are written.
struct plan {
	enum jfr_type_id type; // TYPE_MONITOR stands for TYPE_PARK too
	struct measure measure;
	struct rounding rounding; // to a number of samples
};

struct writer {
	const struct profile *profile;
	struct jfr_pools pools;
	VEC(struct plan) plans;
	uint64_t start_ns, end_ns;
	struct byte_vec event, chunk;
};

static void cleanup_writer(struct writer *writer)
{
	jfr_pools_clear(&writer->pools);
	VEC_FREE(&writer->plans);
	VEC_FREE(&writer->event);
	VEC_FREE(&writer->chunk);
}

// Moves `event` into the chunk, after the event's size. The size includes its own bytes.
static void finish_event(struct writer *writer)
{
	size_t size = writer->event.count + 1;
	for (unsigned bits = 7; size >> bits; bits += 7)
		size++;
	jfr_put_number(&writer->chunk, size);
	VEC_APPEND(&writer->chunk, writer->event.items, writer->event.count);
	writer->event.count = 0;
}

static void put_setting(struct writer *writer, const char *name, const char *value)
{
	JFR_PUT_NUMBERS(&writer->event, TYPE_SETTING, 0, TYPE_EXECUTION);
	jfr_put_string(&writer->event, name);
	jfr_put_string(&writer->event, value);
	finish_event(writer);
}

static void put_number_setting(struct writer *writer, const char *name, uint64_t value)
{
	char digits[24];
	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	put_setting(writer, name, digits);
}

static const struct event *find_event(const struct profile *profile, enum event_id id)
{
	return profile_find_event(profile, event_descriptor(id)->name);
}

// Readers expect only one kind of execution sample and one kind of wall-clock sample in a
// recording.
static enum jfr_type_id choose_type(const struct profile *profile, const struct event *event)
{
	const struct event *counted = find_event(profile, EVENT_CPU);
	VEC_FOREACH(other, &profile->events)
		if (!counted && !other->weighted)
			counted = other;
	if (!event->weighted)
		return event == counted ? TYPE_EXECUTION : TYPE_OWN;
	switch (event_describe(event)->id) {
	case EVENT_WALL:
		return TYPE_WALL;
	case EVENT_OFFCPU:
		return find_event(profile, EVENT_WALL) ? TYPE_OWN : TYPE_WALL;
	case EVENT_ALLOC:
		return TYPE_ALLOCATION;
	case EVENT_LOCK:
		return TYPE_MONITOR;
	default:
		return TYPE_OWN;
	}
}

static struct error *plan_event(struct writer *writer, const struct event *event)
{
	const struct profile *profile = writer->profile;
	static const struct view plain;
	struct measure measure =
		measure_event(profile, &plain, event - profile->events.items, IDLE_KEPT);
	struct plan plan = {choose_type(profile, event), measure, {measure.scale}};
	if (plan.type == TYPE_WALL) {
		uint64_t period = event->period ? event->period : DEFAULT_WALL_NS;
		plan.rounding.scale = 1.0 / period;
		put_setting(writer, JFR_WALL_EVENT_SETTING, event->name);
		put_number_setting(writer, "wall", period);
	} else if (plan.type == TYPE_EXECUTION) {
		put_setting(writer, "event", event->name);
		put_number_setting(writer, "interval",
				   plan.measure.weight / MAX(plan.measure.samples, 1));
	}
	VEC_PUSH(&writer->plans, plan);
	if (plan.type == TYPE_WALL || plan.type == TYPE_OWN || plan.measure.samples <= MAX_EVENTS)
		return NULL;
	return error_hint(
		error_create(
			"'%s' has %s samples, and JFR needs a record for each; the limit is %s",
			event->name, count_format(plan.measure.samples).text,
			count_format(MAX_EVENTS).text),
		"select fewer with --from, --to or -I, or write pprof");
}

static void put_sample(struct writer *writer, const struct sample *sample)
{
	const struct profile *profile = writer->profile;
	struct plan *plan = &writer->plans.items[sample->event];
	struct byte_vec *out = &writer->event;
	bool has_class = plan->type == TYPE_ALLOCATION || plan->type == TYPE_MONITOR;
	struct jfr_stack_ids ids = jfr_pools_stack(&writer->pools, sample->stack, has_class);
	uint64_t thread = jfr_pools_thread(&writer->pools, sample->labels);
	uint64_t ticks = sample->time_ns ? sample->time_ns - writer->start_ns : 0;
	uint64_t count = rounding_next(&plan->rounding, measure_amount(&plan->measure, sample));

	if (plan->type == TYPE_EXECUTION) {
		for (; count; count--) {
			JFR_PUT_NUMBERS(out, TYPE_EXECUTION, ticks, thread, ids.stack,
					JFR_STATE_DEFAULT);
			finish_event(writer);
		}
	} else if (plan->type == TYPE_WALL) {
		bool running = state_of_sample(profile, sample) == STATE_RUNNING;
		JFR_PUT_NUMBERS(out, TYPE_WALL, ticks, thread, ids.stack,
				running ? JFR_STATE_RUNNABLE : JFR_STATE_SLEEPING,
				MIN(count, INT32_MAX), sample->weight);
		finish_event(writer);
	} else if (plan->type == TYPE_OWN) {
		const struct event *event = &profile->events.items[sample->event];
		JFR_PUT_NUMBERS(out, TYPE_OWN, ticks, thread, ids.stack);
		jfr_put_string(out, event->name);
		JFR_PUT_NUMBERS(out, sample->count, sample->weight);
		jfr_put_string(out, pprof_unit_name(event->unit));
		jfr_put_number(out, event->weighted);
		finish_event(writer);
	}
	uint64_t weight = sample->weight;
	for (count = has_class ? MAX(sample->count, 1) : 0; count; count--) {
		uint64_t part = weight / count;
		weight -= part;
		if (plan->type == TYPE_ALLOCATION)
			JFR_PUT_NUMBERS(out, TYPE_ALLOCATION, ticks, thread, ids.stack, ids.class,
					part);
		else if (state_of_sample(profile, sample) == STATE_PARK)
			JFR_PUT_NUMBERS(out, TYPE_PARK, ticks, part, thread, ids.stack, ids.class,
					JFR_NO_VALUE, JFR_NO_VALUE, 0);
		else
			JFR_PUT_NUMBERS(out, TYPE_MONITOR, ticks, part, thread, ids.stack,
					ids.class, 0, 0);
		finish_event(writer);
		ticks += plan->type == TYPE_MONITOR ? part : 0;
	}
}

// These are for other tools. A request that began before the first sample has negative ticks.
static void put_requests_and_pauses(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	struct byte_vec *out = &writer->event;
	VEC_FOREACH(request, &profile->requests) {
		JFR_PUT_NUMBERS(out, TYPE_REQUEST, request->start_ns - writer->start_ns,
				request->duration_ns,
				jfr_pools_thread(&writer->pools, request->labels));
		jfr_put_string(out, profile_label(profile, request->labels, LABEL_ENDPOINT) ?: "");
		jfr_put_string(out, profile_label(profile, request->context, LABEL_REQUEST) ?: "");
		jfr_put_string(out, profile_label(profile, request->context, LABEL_TRACE_ID) ?: "");
		finish_event(writer);
	}
	VEC_FOREACH(pause, &profile->pauses) {
		JFR_PUT_NUMBERS(out, TYPE_PAUSE, pause->start_ns - writer->start_ns,
				pause->duration_ns, pause->reach_ns);
		jfr_put_string(out, profile_string(profile, pause->cause));
		jfr_put_string(out, profile_string(profile, pause->gc_cause));
		finish_event(writer);
	}
}

// Ticks count from the start, and a wait may have begun before the window.
static void find_window(struct writer *writer)
{
	writer->start_ns = writer->profile->start_ns;
	writer->end_ns = MAX(writer->profile->end_ns, writer->start_ns);
	VEC_FOREACH(sample, &writer->profile->samples) {
		if (sample->time_ns && (!writer->start_ns || sample->time_ns < writer->start_ns))
			writer->start_ns = sample->time_ns;
		writer->end_ns = MAX(writer->end_ns, sample->time_ns);
	}
}

// Types and constants go before the events, so that a file that was cut off can still be read.
static void write_chunk(struct writer *writer, FILE *out)
{
	CLEANUP(vec_free) struct byte_vec events = writer->chunk;
	writer->chunk = (struct byte_vec){0};
	VEC_EXTEND(&writer->chunk, JFR_HEADER_SIZE);
	// The JDK skips the types of a chunk whose metadata has the same id as that of the previous
	// chunk.
	JFR_PUT_NUMBERS(&writer->event, JFR_METADATA_EVENT, 0, 0, writer->pools.first_id);
	jfr_schema_put(&writer->event);
	finish_event(writer);
	uint64_t checkpoint = writer->chunk.count;
	// The time, the duration, no checkpoint before this one, and no special reason for it.
	JFR_PUT_NUMBERS(&writer->event, JFR_CHECKPOINT_EVENT, 0, 0, 0, 0);
	jfr_pools_put(&writer->pools, &writer->event);
	finish_event(writer);

	uint8_t *at = mempcpy(writer->chunk.items, JFR_MAGIC, sizeof(JFR_MAGIC));
	at[1] = JFR_MAJOR_VERSION;
	at += 4;
	const uint64_t fields[] = {
		writer->chunk.count + events.count, checkpoint, JFR_HEADER_SIZE, writer->start_ns,
		writer->end_ns - writer->start_ns,  0,		NS_PER_S,
	};
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		at = mempcpy(at, &(uint64_t){htobe64(fields[i])}, sizeof(uint64_t));
	at[3] = CHUNK_FLAGS;
	fwrite(writer->chunk.items, 1, writer->chunk.count, out);
	fwrite(events.items, 1, events.count, out);
}

static struct error *write_jfr(const struct profile *labelled, UNUSED const struct view *view,
			       FILE *out)
{
	// The JDK's events have no labels, so a root frame must tell the processes apart.
	CLEANUP(profile_destroy) struct profile *rooted = NULL;
	struct error *err = profile_has_several_processes(labelled)
				    ? view_apply(&(struct view){0}, labelled, &rooted)
				    : NULL;
	if (err)
		return err;
	const struct profile *profile = rooted ?: labelled;
	bool with_whole = pprof_needs_version_2(labelled) || profile_has_levels(labelled);
	CLEANUP(writer) struct writer writer = {profile};
	jfr_pools_init(&writer.pools, profile);
	find_window(&writer);
	put_number_setting(&writer, JFR_VERSION_SETTING, with_whole ? 2 : 1);
	VEC_FOREACH(event, &profile->events) {
		err = plan_event(&writer, event);
		if (err)
			return err;
	}
	VEC_FOREACH(sample, &profile->samples)
		put_sample(&writer, sample);
	put_requests_and_pauses(&writer);
	if (with_whole) {
		jfr_whole_profile_put(labelled, &writer.event);
		finish_event(&writer);
	}
	write_chunk(&writer, out);
	return NULL;
}

const struct format jfr_format = {
	.name = "jfr",
	.extensions = {".jfr"},
	.content_type = "application/octet-stream",
	.binary = true,
	.resolution_ns = RESOLUTION_EXACT,
	.adjust_view = format_keep_labels,
	.write = write_jfr,
};
