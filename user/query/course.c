#include "query/course.h"

#include "base/alloc.h"
#include "format/graph.h"
#include "query/json.h"

// The viewer has this many colours for series.
#define MAX_SERIES 7

static struct error *add_level(struct store *store, struct query query, const struct event *event,
			       struct profile *result)
{
	query.events = event->name;
	query.by = query.by ?: event_has(event, TRAIT_COUNTS_OBJECTS) ? NULL : LABEL_MEMORY_KIND;
	query.warnings = NULL;
	CLEANUP(breakdown_clear) struct breakdown breakdown = {0};
	struct error *err = breakdown_by_time(store, &query, 0, &breakdown);
	if (err)
		return err;
	CLEANUP(json_object_put)
	struct json_object *timeline = timeline_to_json(&breakdown, query.by, MAX_SERIES);
	CLEANUP(free) char *key = xasprintf(PROPERTY_COURSE "%s", event->name);
	profile_set_property(result, key,
			     json_object_to_json_string_ext(timeline, JSON_C_TO_STRING_PLAIN));
	return NULL;
}

struct error *course_add(struct store *store, const struct query *query, struct profile *result)
{
	const struct view *view = &query->view;
	// The view that is left for the outputs lacks the conditions that the store has applied.
	CLEANUP(free) char *selection = graph_describe_view(&(struct view){.where = view->where});
	if (*selection)
		profile_set_property(result, PROPERTY_SELECTION, selection);
	// The sums over time have no stacks, so -I and -X cannot be applied to them.
	if (!query->wants_viewer || view->include.count || view->exclude.count)
		return NULL;
	struct error *err = NULL;
	VEC_FOREACH(event, &result->events)
		if (!err && event_is_level(event))
			err = add_level(store, *query, event, result);
	return err;
}
