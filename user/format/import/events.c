#include "format/import/events.h"

#include "base/alloc.h"
#include "base/text.h"
#include "format/import/importer.h"

static bool is_modifier(char c)
{
	return c && strchr("ukhpPGHSDIWeb", c);
}

struct event event_from_perf(struct profile *profile, struct span name)
{
	struct span base = name, modifiers = span_take_last_while(&base, is_modifier);
	if (!span_take_suffix(&base, ":")) {
		base = name;
		modifiers.length = 0;
	}
	bool clock = span_equals(base, "cpu-clock") || span_equals(base, "task-clock");
	if (span_equals(base, "cpu-clock"))
		base = span_of(event_descriptor(EVENT_CPU)->name);
	// The other modifiers do not change what is counted.
	bool user = span_find(modifiers, "u"), kernel = span_find(modifiers, "k");
	const char *mode = user == kernel ? "" : user ? ":u" : ":k";
	CLEANUP(free) char *text = xasprintf("%.*s%s", SPAN_ARGUMENTS(base), mode);
	return (struct event){.name = profile_keep_string(profile, text),
			      .unit = clock ? UNIT_NANOSECONDS : UNIT_EVENTS};
}

// `cycles` also finds `cycles:u`.
static const struct event *find_event(struct profile *profile, struct span wanted)
{
	const char *name = event_from_perf(profile, wanted).name;
	const struct event *exact = profile_find_event(profile, name);
	if (exact)
		return exact;
	VEC_FOREACH(event, &profile->events)
		if (text_starts_with(event->name, name) && event->name[strlen(name)] == ':')
			return event;
	return NULL;
}

static struct error *missing_event(const struct profile *profile, struct span name)
{
	CLEANUP(vec_free) VEC(char) list = {0};
	VEC_FOREACH(event, &profile->events) {
		VEC_APPEND(&list, ", ", list.count ? 2 : 0);
		VEC_APPEND(&list, event->name, strlen(event->name));
	}
	VEC_PUSH(&list, '\0');
	return error_hint(error_create("the input has no '%.*s' samples", SPAN_ARGUMENTS(name)),
			  "its events are: %s", list.items);
}

struct error *import_select_events(struct profile *profile, const char *names)
{
	CLEANUP(vec_free) struct u32_vec indexes = {0};
	// The name of a raw event may hold commas: cpu/event=0x3c,umask=0/
	const struct event *whole = profile_find_event(profile, names);
	if (whole)
		VEC_PUSH(&indexes, whole - profile->events.items);
	for (struct span rest = span_of(names); !whole && (rest.length || !indexes.count);) {
		struct span name = span_take_until(&rest, ',');
		const struct event *event = find_event(profile, name);
		if (!event)
			return missing_event(profile, name);
		VEC_PUSH(&indexes, event - profile->events.items);
	}
	import_keep_events(profile, &indexes);
	return NULL;
}
