#include "format/inputs.h"

#include "base/alloc.h"
#include "profile/model/level_mean.h"

#include <string.h>

// `events` is a list with commas, or NULL.
static bool wants_wall(const char *events)
{
	CLEANUP(free) char *list = xstrdup(events ?: "");
	for (char *rest = list, *name; (name = strsep(&rest, ","));)
		if (event_descriptor_parse(name)->traits & TRAIT_ALL_TIME)
			return true;
	return false;
}

struct error *inputs_merge(const struct string_vec *paths, struct import_options options,
			   struct profile *profile)
{
	options.make_wall = wants_wall(options.wanted_events);
	struct error *err = NULL;
	CLEANUP(level_readings_clear) struct level_readings readings = {0};
	VEC_FOREACH(path, paths) {
		err = err ?: import_file(*path, &options, profile);
		level_readings_note(&readings, profile);
	}
	level_readings_average(&readings, profile);
	if (!err && options.wanted_events)
		err = import_select_events(profile, options.wanted_events);
	return err;
}

struct error *inputs_compare(const struct diff_options *how, const struct view *view,
			     struct diff **ret)
{
	uint64_t resolution_ns = view->from || view->to ? RESOLUTION_EXACT : RESOLUTION_NONE;
	CLEANUP(profile_destroy) struct profile *before = profile_create(resolution_ns);
	CLEANUP(profile_destroy) struct profile *after = profile_create(resolution_ns);
	struct import_options reading = {.make_wall = wants_wall(how->event)};
	struct error *err = import_file(how->before_name, &reading, before);
	if (!err)
		err = import_file(how->after_name, &reading, after);
	return err ? err : diff_create(TAKE(before), TAKE(after), view, how, ret);
}
