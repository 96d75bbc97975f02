#include "capture/events/trigger.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"

// The kernel's timer does not go below this.
#define MIN_INTERVAL_NS 10000
// A prime rate stays out of step with periodic work.
#define CONTINUOUS_INTERVAL_NS (NS_PER_S / 19)

// The first to recognise a name gets it.
static const struct event_source *const sources[] = {
	&cpu_source,	&offcpu_source,	    &wall_source,	&lock_source,
	&alloc_source,	&exceptions_source, &itimer_source,	&counter_source,
	&kprobe_source, &user_probe_source, &tracepoint_source,
};

static struct error *recognise(const char *name, struct trigger *trigger)
{
	for (size_t i = 0; *name && i < ARRAY_SIZE(sources); i++) {
		const char *canonical_name = name;
		if (sources[i]->recognise(name, &trigger->event, &canonical_name)) {
			trigger->source = sources[i];
			trigger->event.name = xstrdup(canonical_name);
			return NULL;
		}
	}
	if (strchr(name, '.'))
		return error_hint(
			error_usage("unknown event '%s'", name),
			"a Java method cannot be an event, as that would change its code; "
			"`smolder list` shows the events that work here");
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

	if (options->continuous && added->event.period == DEFAULT_INTERVAL_NS)
		added->event.period = CONTINUOUS_INTERVAL_NS;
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
		return error_hint(error_usage("'%s' has no frequency", name),
				  "set its interval with -i instead of -F");
	return NULL;
}

struct error *triggers_parse(const struct capture_options *options, struct trigger_vec *triggers)
{
	CLEANUP(free) char *list = xstrdup(options->events ?: "cpu");
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		if (triggers->count == MAX_EVENTS)
			return error_usage("-e takes at most %d events", MAX_EVENTS);
		struct error *err = parse_one(options, text, triggers);
		if (err)
			return err;
	}
	return NULL;
}

void triggers_clear(struct trigger_vec *triggers)
{
	VEC_FOREACH(trigger, triggers) {
		VEC_FOREACH(link, &trigger->links)
			bpf_link__destroy(*link);
		VEC_FREE(&trigger->links);
		if (trigger->source->release)
			trigger->source->release(trigger);
		free((char *)trigger->event.name);
		free(trigger->state);
	}
	VEC_FREE(triggers);
}

void events_list(struct event_listing_vec *listings)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		sources[i]->list(listings);
}

struct error *trigger_attach_perf(struct trigger *trigger, struct programs *programs,
				  const struct perf_event_attr *attr)
{
	CLEANUP(fd_vec_close) struct fd_vec fds = {0};
	struct error *err = perf_event_open_all(attr, &fds);
	LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = trigger->index);
	for (; !err && fds.count; fds.count--) {
		struct bpf_link *link = bpf_program__attach_perf_event_opts(
			programs->progs.on_perf_event, fds.items[fds.count - 1], &options);
		if (!link)
			return error_errno(errno, "cannot attach to a perf event");
		VEC_PUSH(&trigger->links, link); // which now owns the descriptor
	}
	return err;
}
