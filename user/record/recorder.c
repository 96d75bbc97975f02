#include "record/recorder.h"

#include "base/alloc.h"

#include <string.h>

// The first row takes whatever no other row provides for.
static const struct recorder_kind *const kinds[] = {&bpf_recorder, &flight_recorder,
						    &level_recorder};

static const struct recorder_kind *kind_for(const struct event_descriptor *event)
{
	for (size_t i = 1; i < ARRAY_SIZE(kinds); i++)
		if (event->needs & kinds[i]->provides)
			return kinds[i];
	return kinds[0];
}

struct error *recorder_choose(const char *events, bool needs_windows,
			      const struct recorder_kind **ret)
{
	CLEANUP(free) char *list = xstrdup(events ?: event_descriptor_with(TRAIT_DEFAULT)->name);
	bool several = strchr(list, ',');
	*ret = NULL;
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		const struct event_descriptor *event = event_descriptor_parse(strsep(&text, "@"));
		const struct recorder_kind *kind = kind_for(event);
		if (needs_windows && event->kind == EVENT_KIND_LEVEL)
			return error_hint(
				error_usage("%s is read once, so it has no live view", event->name),
				"use `smolder -e %s PID`", event->name);
		if ((several && kind->single_event) || (needs_windows && !kind->close_window))
			return error_hint(
				error_usage("%s works only by itself, and only in `smolder record`",
					    event->name),
				"-e cpu measures the same and more");
		if (!*ret || !(*ret)->takes_others)
			*ret = kind;
	}
	return NULL;
}

bool recorder_allows_windows(const struct capture_options *options)
{
	const struct recorder_kind *kind;
	CLEANUP(free) char *list = options->events ? xstrdup(options->events) : NULL;
	for (char *rest = list, *text; (text = strsep(&rest, ","));)
		if (event_descriptor_parse(strsep(&text, "@"))->traits & TRAIT_HELD)
			return false;
	return !options->leak && !error_discard(recorder_choose(options->events, true, &kind));
}

void recorder_destroy(struct recorder *recorder)
{
	if (recorder)
		recorder->kind->destroy(recorder);
}
