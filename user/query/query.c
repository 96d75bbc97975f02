#include "query/query.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/model/copy.h"
#include "query/breakdown.h"
#include "query/course.h"
#include "query/explain.h"
#include "query/kept.h"
#include "query/levels.h"
#include "query/output_memory.h"
#include "store/damage.h"
#include "store/details.h"

#include <inttypes.h>
#include <string.h>

// A format that shows times gets about this many steps, so that a long range stays small.
#define MAX_TIMES 120
#define MAX_WARNINGS 5

void query_add_format(struct query *query, const struct format *format)
{
	query->wants_times |= format->resolution_ns != RESOLUTION_NONE;
	// Files for other tools keep every label. The formats for reading do not, because all
	// labels would make them slow.
	query->wants_all_labels |= format->binary && format->extensions[0];
	query->wants_tables |=
		query->wants_all_labels || format->has_time_rows || format->has_viewer;
	query->wants_viewer |= format->has_viewer;
	query->wants_rates |= format->has_time_rows;
	query->wants_jfr |= text_equals(format->name, "jfr");
}

struct error *query_for_store(struct store *store, const struct query *query,
			      struct store_query *ret, struct time_range *ret_span)
{
	const struct view *view = &query->view;
	if (view->ttsp)
		return error_hint(
			error_usage("--ttsp needs the time of each sample, which a store does not "
				    "keep"),
			"`smolder query -e wall` lists the safepoints and their late threads");
	struct store_extent extent;
	struct error *err = store_extent(store, &extent);
	if (err)
		return err;
	// In --from, "+30s" counts from the oldest window. In --to, it counts from --from if that
	// is given.
	uint64_t now_ns = clock_unix_ns();
	struct time_range range = {0, now_ns};
	if (view->from ? view->from[0] == '+' : view->to && view->to[0] == '+')
		range.from_ns = extent.start_ns ?: 1;
	// Without --to, a start in the future is no mistake: a clock may have been set back.
	if (view->from && !view->to && strchr("@+", view->from[0]))
		range.to_ns = UINT64_MAX;
	err = time_range_parse(view->from, view->to, range, &range);
	*ret = (struct store_query){.from_ns = range.from_ns,
				    .to_ns = view->to ? MAX(range.to_ns, 1) : 0,
				    .where = view->where,
				    .deadline_ns = query->deadline_ns,
				    .max_memory = query->max_memory};
	*ret_span = (struct time_range){MAX(ret->from_ns, extent.start_ns),
					MIN(ret->to_ns ?: UINT64_MAX, extent.end_ns)};
	if (ret_span->from_ns >= ret_span->to_ns)
		*ret_span = (struct time_range){0};
	return err;
}

const char *query_event_names(const struct query *query)
{
	bool is_about_requests = query->view.slower_than || kept_find_id_condition(query);
	return query->events
		       ?: event_descriptor_with(is_about_requests ? TRAIT_ALL_TIME : TRAIT_DEFAULT)
				  ->name;
}

const struct event *query_pick_event(const struct query *query, const struct profile *profile)
{
	const struct event *event = profile_find_event(profile, query_event_names(query));
	return event || query->events || !profile->events.count ? event : profile->events.items;
}

struct error *query_read(struct store *store, const struct query *query,
			 const struct store_query *sums, struct profile **ret)
{
	struct error *err = store_query(store, sums, ret);
	if (!err && query->warnings)
		VEC_FOREACH(warning, &(*ret)->warnings)
			if (damage_is_warning(*warning) || details_is_warning(*warning) ||
			    store_is_caveat(*warning))
				intern_string(query->warnings, *warning);
	return err;
}

struct error *query_overview(struct store *store, const struct query *query, bool with_labels,
			     struct profile **ret)
{
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	sums.where.count = 0;
	sums.without_stacks = true;
	sums.all_labels = with_labels;
	sums.details = with_labels << DETAIL_CONTEXTS;
	return err ?: store_query(store, &sums, ret);
}

static struct error *query_events(struct store *store, const struct query *query,
				  struct store_query sums, const char *events, struct profile **ret)
{
	CLEANUP(profile_destroy) struct profile *all = NULL;
	CLEANUP(free) char *list = xstrdup(events);
	sums.details = kept_choose_details(query, events);
	const struct store_query first = sums;
	for (char *rest = list; (sums.event = strsep(&rest, ","));) {
		if (all && profile_find_event(all, sums.event))
			continue;
		if (all && query->max_memory)
			sums.max_memory =
				query->max_memory - MIN(profile_memory(all), query->max_memory - 1);
		CLEANUP(profile_destroy) struct profile *one = NULL;
		struct error *err = event_descriptor_named(sums.event)->kind == EVENT_KIND_LEVEL
					    ? query_read_level(store, query, &sums, &one)
					    : query_read(store, query, &sums, &one);
		if (err)
			return err;
		if (!all) {
			all = TAKE(one);
			// The other details do not depend on the event.
			sums.details &= 1U << DETAIL_CONTEXTS;
			continue;
		}
		one->losses.count = 0; // the first event has counted the windows' losses
		profile_merge(all, one);
	}
	*ret = TAKE(all);
	return kept_complete(store, query, &first, *ret);
}

static struct error *query_samples(struct store *store, const struct query *query,
				   const struct store_query *sums, struct profile **ret)
{
	struct error *err = query_events(store, query, *sums, query_event_names(query), ret);
	if (err || query->events || (*ret)->events.count)
		return err;
	CLEANUP(profile_destroy) struct profile *overview = NULL;
	err = query_overview(store, query, false, &overview);
	if (err || !overview->events.count)
		return err;
	profile_destroy(TAKE(*ret));
	return query_events(store, query, *sums, query_pick_event(query, overview)->name, ret);
}

static struct profile *with_root_frames(const struct profile *profile, const char *key)
{
	struct profile *rooted = profile_create(profile->resolution_ns);
	profile_merge_header(rooted, profile);
	CLEANUP(copier_clear) struct copier copier = {.to = rooted, .from = profile};
	CLEANUP(vec_free) struct u32_vec frames = {0};
	CLEANUP(free) char *missing = xasprintf("[no %s]", key);
	VEC_FOREACH(source, &profile->samples) {
		const char *value = profile_sample_label(profile, source, key);
		struct stack stack = profile_stack(profile, source->stack);
		frames.count = 0;
		VEC_PUSH(&frames, profile_add_marker(rooted, value ?: missing));
		for (size_t i = 0; i < stack.depth; i++)
			VEC_PUSH(&frames, copier_frame(&copier, stack.frames[i]));
		struct sample sample = *source;
		sample.stack = profile_add_stack(rooted, frames.items, frames.count);
		sample.labels = copier_labels(&copier, source->labels);
		sample.context = copier_labels(&copier, source->context);
		profile_add_sample(rooted, sample);
	}
	copier_tables(&copier);
	return rooted;
}

bool query_result_has_label(const struct profile *profile, const char *key)
{
	for (uint32_t labels = 0; labels < intern_count(&profile->label_sets); labels++)
		if (profile_label(profile, labels, key))
			return true;
	return false;
}

static struct view remaining_view(const struct query *query, struct profile *profile)
{
	struct view view = query->view;
	view.from = view.to = NULL;
	view.where = (struct string_vec){0};
	view.merge_processes |= query->by != NULL;
	if (view.threads && !query_result_has_label(profile, LABEL_THREAD) &&
	    query_result_has_label(profile, LABEL_POOL)) {
		profile_warn(profile,
			     "an agent keeps thread pools, not threads: -t shows the pools");
		view.threads = false;
		view.pools = true;
	}
	return view;
}

// Many warnings name a pid, so weeks of windows have hundreds.
static void shorten_warnings(struct profile *profile)
{
	size_t count = profile->warnings.count;
	if (count <= MAX_WARNINGS)
		return;
	profile->warnings.count = MAX_WARNINGS - 1;
	profile_warn(profile, "these windows have %zu more warnings; a shorter range shows them",
		     count - profile->warnings.count);
}

// Each label that is kept can multiply the samples of the result.
static struct string_vec choose_labels(const struct query *query)
{
	const char *always[] = {LABEL_SERVICE, LABEL_PROCESS, LABEL_POOL,
				LABEL_THREAD,  LABEL_STATE,   LABEL_IDLE};
	const char *of_tables[] = {LABEL_ENDPOINT, LABEL_PEER,	 LABEL_HOLDER,	 LABEL_CPU_QUOTA,
				   LABEL_VIRTUAL,  LABEL_PINNED, LABEL_UNMOUNTED};
	struct string_vec labels = {0};
	VEC_APPEND(&labels, always, ARRAY_SIZE(always));
	if (query->wants_tables || query->view.slower_than || query->view.peers)
		VEC_APPEND(&labels, of_tables, ARRAY_SIZE(of_tables));
	if (query->by)
		VEC_PUSH(&labels, query->by);
	return labels;
}

uint64_t query_align_step_ns(uint64_t step_ns)
{
	static const uint64_t spans_s[] = {86400, 3600, 600};
	for (size_t i = 0; i < ARRAY_SIZE(spans_s); i++) {
		uint64_t span_ns = spans_s[i] * NS_PER_S;
		if (step_ns > span_ns / 2)
			return (step_ns + span_ns / 2) / span_ns * span_ns;
	}
	return step_ns;
}

// Tells the reports what to divide by for cores, threads, bytes a second and the share of pauses.
static struct error *add_running_times(struct store *store, const struct query *query,
				       struct store_query sums, struct profile *profile)
{
	sums.labels.count = sums.resolution_ns = 0;
	VEC_FOREACH(event, &profile->events) {
		if (event->unit == UNIT_EVENTS || event_is_level(event))
			continue;
		struct breakdown times = {profile, event};
		struct error *err = breakdown_read_times(store, query, &sums, &times);
		running_time_clear(&times.time);
		if (err)
			return err;
		CLEANUP(free) char *key = xasprintf(PROPERTY_RUNNING_NS "%s", event->name);
		CLEANUP(free) char *value = xasprintf("%" PRIu64, times.running_ns);
		profile_set_property(profile, key, value);
	}
	return NULL;
}

struct error *query_profile(struct store *store, const struct query *query, struct profile **ret,
			    struct view *ret_view)
{
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	if (err)
		return err;
	CLEANUP(vec_free) struct string_vec labels = choose_labels(query);
	sums.labels = labels;
	sums.all_labels = query->wants_all_labels;
	sums.resolution_ns = query->step_ns;
	if (query->wants_times && !query->step_ns)
		sums.resolution_ns = query_align_step_ns(
			((span.to_ns - span.from_ns) / MAX_TIMES / NS_PER_S + 1) * NS_PER_S);
	// A step that is shorter than the windows would show gaps in the viewer's timelines.
	if (query->wants_viewer && !query->step_ns && span.to_ns)
		err = breakdown_choose_step(store, span, MAX_TIMES, &sums.resolution_ns);

	CLEANUP(profile_destroy) struct profile *profile = NULL;
	err = err ?: query_samples(store, query, &sums, &profile);
	// A request that was asked for by its id has exact times to show, even if it was too short
	// for a sample.
	if (err || (!profile->samples.count && !(profile->requests.count && query->wants_tables &&
						 kept_find_id_condition(query))))
		return err ?: explain_damage(profile, explain_empty(store, query));
	err = output_memory_check(query, profile);
	// Files for other tools would keep the properties that the next two functions set.
	if (!err && !query->wants_all_labels)
		err = course_add(store, query, profile);
	if (!err && !query->wants_all_labels && (query->wants_rates || profile->pauses.count))
		err = add_running_times(store, query, sums, profile);
	if (err)
		return err;
	shorten_warnings(profile);
	CLEANUP(free)
	char *unknown = profile->samples.count
				? explain_warn_of_labels(store, query, query->by, profile)
				: NULL;
	if (unknown)
		profile_warn(profile, "%s", unknown);
	*ret = query->by ? with_root_frames(profile, query->by) : TAKE(profile);
	// The first bucket may begin before the first window does.
	if (query->wants_times)
		VEC_FOREACH(sample, &(*ret)->samples)
			sample->time_ns = MAX(sample->time_ns, (*ret)->start_ns);
	*ret_view = remaining_view(query, *ret);
	return NULL;
}
