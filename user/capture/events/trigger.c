#include "capture/events/trigger.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/events/uprobes.h"
#include "capture/kernel/features.h"
#include "runtime/messages.h"

// The kernel's timer does not go below this.
#define MIN_INTERVAL_NS 10000

static struct error *refuse(struct trigger *trigger, UNUSED const struct trigger_vec *all,
			    UNUSED struct programs *programs)
{
	return error_hint(error_usage("%s works only by itself, and only in `smolder record`",
				      trigger->event.name),
			  "-e cpu measures the same and more");
}

// This source is for the events of other recorders, which can be parsed and listed here, but not
// captured.
static const struct event_source foreign_source = {.choose = refuse};

// The first row to recognise a name gets it. A generic row recognises names by itself.
static const struct source_row {
	enum event_id event;
	const struct event_source *source;
	uint32_t needs; // enum kernel_feature: those without a replacement
} sources[] = {
	{EVENT_CPU, &cpu_source},
	{EVENT_OFFCPU, &waits_source},
	{EVENT_WALL, &wall_source},
	{EVENT_LOCK, &waits_source},
	{EVENT_ALLOC, &runtime_probe_source},
	{EVENT_LIVE, &runtime_probe_source,
	 FEATURE_LOOP | FEATURE_ATOMICS | FEATURE_POINTER_ARGUMENTS},
	{EVENT_NATIVEMEM, &native_memory_source, FEATURE_ATOMICS},
	{EVENT_EXCEPTIONS, &runtime_probe_source},
	{EVENT_ITIMER, &foreign_source},
	{EVENT_RSS, &foreign_source},
	{EVENT_HEAP, &foreign_source},
	{EVENT_RETAINED, &foreign_source},
	{EVENT_GENERIC, &counter_source},
	{EVENT_GENERIC, &kprobe_source},
	{EVENT_GENERIC, &user_probe_source},
	{EVENT_GENERIC, &tracepoint_source},
};

static bool row_recognises(const struct source_row *row, const char *name, struct event *event)
{
	if (row->event != EVENT_GENERIC) {
		*event = event_from_descriptor(event_descriptor(row->event));
		return event_descriptor_parse(name)->id == row->event;
	}
	const char *canonical_name = name;
	bool recognised = row->source->recognise(name, event, &canonical_name);
	event->name = canonical_name;
	return recognised;
}

static struct error *recognise(const char *name, struct trigger *trigger)
{
	for (size_t i = 0; *name && i < ARRAY_SIZE(sources); i++) {
		if (row_recognises(&sources[i], name, &trigger->event)) {
			trigger->source = sources[i].source;
			trigger->needs = sources[i].needs;
			trigger->descriptor = event_descriptor(sources[i].event);
			trigger->event.name = xstrdup(trigger->event.name);
			return NULL;
		}
	}
	if (strchr(name, '.'))
		return error_hint(error_usage("unknown event '%s'", name), HINT_METHOD_IS_NO_EVENT
				  "; `smolder list` shows the events that work here");
	return error_hint(error_usage("unknown event '%s'", name),
			  "`smolder list` shows the events that work here");
}

static struct error *set_interval(struct event *event, const char *text)
{
	bool timed = event->unit == UNIT_NANOSECONDS;
	struct error *err = timed ? duration_parse(text, 1, &event->period)
			    : event->unit == UNIT_BYTES
				    ? size_parse(text, &event->period)
				    : count_parse(text, 1, INT64_MAX, &event->period);
	if (!err && timed && event->period < MIN_INTERVAL_NS)
		err = error_hint(error_usage("'%s' is less than 10us", text),
				 "a bare number counts nanoseconds: add a unit, as in 10ms");
	return err ? error_wrap(err, "bad interval for '%s'", event->name) : NULL;
}

static struct error *parse_one(const struct capture_options *options, char *text,
			       struct trigger_vec *triggers)
{
	if (triggers->count == MAX_EVENTS)
		return error_usage("-e takes at most %d events", MAX_EVENTS);
	const char *name = strsep(&text, "@");
	struct trigger trigger = {.index = triggers->count};
	struct error *err = recognise(name, &trigger);
	if (err)
		return err;
	VEC_PUSH(triggers, trigger);
	struct trigger *added = &triggers->items[trigger.index];
	for (size_t i = 0; i < trigger.index; i++)
		if (text_equals(triggers->items[i].event.name, added->event.name))
			return error_usage("-e names '%s' twice", name);

	added->is_held = added->descriptor->traits &
			 (TRAIT_HELD | (options->leak ? TRAIT_HELD_ON_REQUEST : 0));
	if (added->is_held && !options->is_one_window)
		return error_hint(error_usage("%s%s has a result only at the end of a recording",
					      name, options->leak ? " with --leak" : ""),
				  "use `smolder record`");
	if (options->policy && added->event.unit == UNIT_NANOSECONDS)
		added->event.period = options->policy->time_interval_ns ?: added->event.period;
	bool first = trigger.index == 0;
	added->has_interval = text || (first && (options->interval || options->frequency));
	if (text || (first && options->interval))
		return set_interval(&added->event, text ?: options->interval);
	if (!first || !options->frequency)
		return NULL;
	if (added->event.unit == UNIT_NANOSECONDS)
		added->event.period = MAX(NS_PER_S / options->frequency, MIN_INTERVAL_NS);
	else if (added->source == &counter_source)
		added->frequency = options->frequency;
	else
		return error_hint(error_usage("-F does not apply to '%s'", name),
				  "set its interval with -i instead of -F");
	return NULL;
}

struct error *triggers_parse(const struct capture_options *options, struct trigger_vec *triggers)
{
	if (options->without_events)
		return NULL;
	const char *all_time = event_descriptor_with(TRAIT_ALL_TIME)->name;
	const char *by_default =
		options->requests ? all_time : event_descriptor_with(TRAIT_DEFAULT)->name;
	CLEANUP(free) char *list = xstrdup(options->events ?: by_default);
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		struct error *err = parse_one(options, text, triggers);
		if (err)
			return err;
	}
	if (options->leak && !triggers_find_with(triggers, TRAIT_HELD_ON_REQUEST))
		return error_hint(error_usage("--leak applies only to native memory"),
				  "add --nativemem; for objects on a collected heap, use --live "
				  "without --leak");
	if (!options->requests || triggers_find_with(triggers, TRAIT_ALL_TIME))
		return NULL;
	CLEANUP(free) char *added = xstrdup(all_time);
	return parse_one(options, added, triggers);
}

struct error *triggers_check_needs(const struct trigger_vec *triggers, uint32_t lacks)
{
	struct error *err = NULL;
	VEC_FOREACH(trigger, triggers) {
		CLEANUP(free) char *what = xasprintf("record '%s'", trigger->event.name);
		err = err ?: features_require(lacks, trigger->needs, what);
	}
	return err;
}

const struct trigger *triggers_find_with(const struct trigger_vec *triggers, unsigned trait)
{
	VEC_FOREACH(trigger, triggers)
		if (trigger->descriptor->traits & trait)
			return trigger;
	return NULL;
}

void triggers_clear(struct trigger_vec *triggers)
{
	VEC_FOREACH(trigger, triggers) {
		VEC_FOREACH(link, &trigger->links)
			bpf_link__destroy(*link);
		VEC_FREE(&trigger->links);
		sampler_destroy(trigger->sampler);
		if (trigger->source->release)
			trigger->source->release(trigger);
		relays_clear(&trigger->relays);
		free((char *)trigger->event.name);
		free(trigger->state);
	}
	VEC_FREE(triggers);
}

void events_list(struct event_listing_vec *listings)
{
	uint32_t lacks = 0;
	error_discard(features_find_lacks(&lacks));
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		const struct event_descriptor *event = event_descriptor(sources[i].event);
		const char *obstacle =
			event->needs & NEEDS_BREAKPOINTS ? probe_obstacle("uprobe") : NULL;
		const struct feature *missing = features_newest(lacks & sources[i].needs);
		obstacle = missing ? missing->absence : obstacle;
		if (event->id == EVENT_GENERIC)
			sources[i].source->list(listings);
		else
			VEC_PUSH(listings, {event->name, event->summary, obstacle, event->needs});
	}
}

struct error *trigger_attach_perf(struct trigger *trigger, struct programs *programs,
				  const struct perf_event_attr *attr)
{
	struct bpf_program *program = programs->progs.on_perf_event;
	uint64_t cookie = trigger->index;
	struct error *err = relays_substitute(&trigger->relays, programs, &program, &cookie);
	return err ?: sampler_create(attr, program, cookie, &trigger->sampler);
}
