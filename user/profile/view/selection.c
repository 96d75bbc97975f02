#include "profile/view/selection.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/spelling.h"
#include "profile/model/state.h"
#include "profile/view/slower_than.h"
#include "profile/view/ttsp.h"
#include "profile/view/where.h"

// What is known of a frame, a stack or a label set. A stack has the marks of all its frames.
enum mark {
	MARK_KNOWN = 1 << 0,
	MARK_INCLUDED = 1 << 1,
	MARK_EXCLUDED = 1 << 2,
	MARK_IDLE = 1 << 3,
	MARK_BUSY = 1 << 4,
};

struct selection {
	const struct view *view;
	const struct profile *profile;
	VEC(struct where *) conditions;
	unsigned states;
	struct time_range range;
	struct ttsp *ttsp; // or NULL
	bool has_patterns;
	uint8_t *frames, *stacks, *label_sets; // marks
	struct map with_context;	       // the marks of a label set together with a context
	struct request_index requests;
	uint8_t *request_marks; // by row: included by a sample, or excluded for being too fast
};

// The profile's window, widened to hold every sample.
static struct time_range time_span(const struct profile *profile)
{
	struct time_range span = {UINT64_MAX, 0};
	VEC_FOREACH(sample, &profile->samples) {
		if (!sample->time_ns)
			continue;
		span.from_ns = MIN(span.from_ns, sample->time_ns);
		span.to_ns = MAX(span.to_ns, sample->time_ns + 1);
	}
	if (!span.to_ns)
		return (struct time_range){0};
	return (struct time_range){profile->start_ns ? profile->start_ns : span.from_ns,
				   MAX(profile->end_ns, span.to_ns)};
}

static struct error *resolve_range(struct selection *selection)
{
	const struct view *view = selection->view;
	selection->range = (struct time_range){0, UINT64_MAX};
	if ((!view->from && !view->to) || !selection->profile->samples.count)
		return NULL;
	struct time_range span = time_span(selection->profile), range;
	if (!span.to_ns)
		return error_hint(
			error_create("--from and --to need times, and these samples have none"),
			"pprof, JFR and `perf script` text keep the times of samples; folded "
			"stacks do not");
	struct error *err = time_range_parse(view->from, view->to, span, &range);
	if (view->from)
		selection->range.from_ns = range.from_ns;
	if (view->to)
		selection->range.to_ns = range.to_ns;
	return err;
}

static struct error *mark_fast_requests(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct slower_than rule;
	struct error *err = slower_than_parse(selection->view->slower_than, &rule);
	if (err)
		return err;
	if (profile->samples.count && !profile_has_requests(profile) &&
	    !profile_property(profile, PROPERTY_AWAITS_REQUESTS))
		return error_hint(
			error_create("--slower-than needs requests, and this profile has none"),
			"record it with `smolder requests`, or with --requests on `record` or "
			"`agent`");
	CLEANUP(endpoint_table_destroy)
	struct endpoint_table *table = endpoint_table_create(profile);
	VEC_FOREACH(group, &table->groups) {
		uint64_t limit_ns = slower_than_limit_ns(&rule, group);
		VEC_FOREACH(request, &group->listed)
			if ((*request)->duration_ns <= limit_ns)
				selection->request_marks[*request - profile->requests.items] =
					MARK_EXCLUDED;
	}
	return NULL;
}

struct error *selection_create(const struct view *view, const struct profile *profile,
			       struct selection **ret)
{
	CLEANUP(selection_destroy) struct selection *selection = xcalloc(1, sizeof(*selection));
	selection->view = view;
	selection->profile = profile;
	selection->has_patterns = view->include.count || view->exclude.count ||
				  view->idle_frames.count || view->busy_frames.count;
	selection->frames = xcalloc(intern_count(&profile->frames), 1);
	selection->stacks = xcalloc(intern_count(&profile->stacks), 1);
	selection->label_sets = xcalloc(intern_count(&profile->label_sets), 1);
	selection->requests.profile = profile;
	selection->request_marks = xcalloc(profile->requests.count + 1, 1);

	struct error *err = resolve_range(selection);
	if (!err && view->slower_than)
		err = mark_fast_requests(selection);
	if (!err && view->ttsp)
		err = ttsp_create(profile, &selection->ttsp);
	if (!err && view->states)
		err = state_parse_list(view->states, &selection->states);
	for (size_t i = 0; !err && i < view->where.count; i++) {
		VEC_PUSH(&selection->conditions, NULL);
		err = where_parse(view->where.items[i], &selection->conditions.items[i]);
	}
	if (!err)
		*ret = TAKE(selection);
	return err;
}

void selection_destroy(struct selection *selection)
{
	if (!selection)
		return;
	VEC_FOREACH(condition, &selection->conditions)
		where_destroy(*condition);
	VEC_FREE(&selection->conditions);
	ttsp_destroy(selection->ttsp);
	free(selection->frames);
	free(selection->stacks);
	free(selection->label_sets);
	map_clear(&selection->with_context);
	request_index_clear(&selection->requests);
	free(selection->request_marks);
	free(selection);
}

static unsigned mark_if(const struct string_vec *patterns, const char *name, enum mark mark)
{
	VEC_FOREACH(pattern, patterns)
		if (text_matches(name, *pattern))
			return mark;
	return 0;
}

static unsigned name_marks(const struct view *view, const char *name)
{
	return mark_if(&view->include, name, MARK_INCLUDED) |
	       mark_if(&view->exclude, name, MARK_EXCLUDED) |
	       mark_if(&view->idle_frames, name, MARK_IDLE) |
	       mark_if(&view->busy_frames, name, MARK_BUSY);
}

// People copy a name from their source or from an output, so each of those spellings matches.
static unsigned frame_marks(struct selection *selection, uint32_t id)
{
	if (!selection->frames[id]) {
		const struct view *view = selection->view;
		struct frame_text frame = profile_frame_text(selection->profile, id);
		CLEANUP(free) char *dotted = view_spell(&(struct view){.dot = true}, &frame);
		CLEANUP(free)
		char *shown = frame.kind == FRAME_KERNEL ? xasprintf("%s_[k]", frame.name)
							 : view_spell(view, &frame);
		selection->frames[id] = MARK_KNOWN | name_marks(view, frame.name) |
					name_marks(view, dotted) | name_marks(view, shown);
	}
	return selection->frames[id];
}

static unsigned stack_marks(struct selection *selection, uint32_t id)
{
	if (selection->has_patterns && !selection->stacks[id]) {
		struct stack stack = profile_stack(selection->profile, id);
		for (size_t i = 0; i < stack.depth; i++)
			selection->stacks[id] |= frame_marks(selection, stack.frames[i]);
	}
	return selection->stacks[id];
}

static bool labels_match(const struct profile *profile, uint32_t labels, uint32_t context,
			 const struct where *where)
{
	const char *value = profile_label(profile, labels, where->key)
				    ?: profile_label(profile, context, where->key);
	if (value || !text_equals(where->key, LABEL_POOL))
		return where_matches(where, value);
	CLEANUP(free) char *pool = spelling_pool_of(profile, labels);
	return where_matches(where, pool);
}

static unsigned label_marks(const struct selection *selection, uint32_t labels, uint32_t context)
{
	VEC_FOREACH(condition, &selection->conditions)
		if (!labels_match(selection->profile, labels, context, *condition))
			return MARK_KNOWN | MARK_EXCLUDED;
	return MARK_KNOWN;
}

static bool keeps_labels(struct selection *selection, uint32_t labels, uint32_t context)
{
	if (context && selection->conditions.count) {
		union map_value *marks =
			map_insert(&selection->with_context, (uint64_t)labels << 32 | context);
		if (!marks->number)
			marks->number = label_marks(selection, labels, context);
		return !(marks->number & MARK_EXCLUDED);
	}
	uint8_t *marks = &selection->label_sets[labels];
	if (!*marks)
		*marks = label_marks(selection, labels, 0);
	return !(*marks & MARK_EXCLUDED);
}

static bool keeps_stack(struct selection *selection, uint32_t stack)
{
	unsigned marks = stack_marks(selection, stack);
	return !(marks & MARK_EXCLUDED) &&
	       (!selection->view->include.count || marks & MARK_INCLUDED);
}

// This also notes that the sample's request has a sample that meets the conditions.
static bool keeps_request_of(struct selection *selection, const struct sample *sample)
{
	const struct request *request = request_index_find(&selection->requests, sample->context);
	if (!request)
		return !selection->view->slower_than;
	uint8_t *marks = &selection->request_marks[request - selection->profile->requests.items];
	*marks |= MARK_INCLUDED;
	return !(*marks & MARK_EXCLUDED);
}

static bool keeps_time(const struct selection *selection, struct sample *sample)
{
	const struct profile *profile = selection->profile;
	struct time_range range = selection->range;
	// If times are rounded, a sample's weight is that of several waits, and does not tell when
	// they ended.
	if (profile->resolution_ns != RESOLUTION_EXACT || !sample->weight || !sample->time_ns ||
	    !event_holds_waits(&profile->events.items[sample->event]))
		return sample->time_ns >= range.from_ns && sample->time_ns < range.to_ns;

	uint64_t start_ns = MAX(sample->time_ns, range.from_ns);
	uint64_t end_ns = sample->time_ns + MIN(sample->weight, UINT64_MAX - sample->time_ns);
	end_ns = MIN(end_ns, range.to_ns);
	if (start_ns >= end_ns)
		return false;
	sample->time_ns = start_ns;
	sample->weight = end_ns - start_ns;
	return true;
}

bool selection_keeps(struct selection *selection, struct sample *sample)
{
	if (!keeps_time(selection, sample) ||
	    !keeps_labels(selection, sample->labels, sample->context) ||
	    !keeps_request_of(selection, sample))
		return false;
	if (selection->ttsp && !ttsp_keeps(selection->ttsp, sample))
		return false;
	if (selection->states &&
	    !(selection->states & 1U << state_of_sample(selection->profile, sample)))
		return false;
	return keeps_stack(selection, sample->stack);
}

bool selection_counts_request(struct selection *selection, const struct request *request)
{
	if (request->start_ns < selection->range.from_ns ||
	    request->start_ns >= selection->range.to_ns)
		return false;
	return selection->request_marks[request - selection->profile->requests.items] &
		       MARK_INCLUDED ||
	       keeps_labels(selection, request->labels, request->context);
}

bool selection_is_slow_enough(const struct selection *selection, const struct request *request)
{
	return !(selection->request_marks[request - selection->profile->requests.items] &
		 MARK_EXCLUDED);
}

static bool cuts_window(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	return selection->range.from_ns > profile->start_ns ||
	       selection->range.to_ns < (profile->end_ns ?: UINT64_MAX);
}

static bool endpoints_have_label(const struct profile *profile, const char *key)
{
	VEC_FOREACH(row, &profile->distributions)
		if (row->kind == DISTRIBUTION_REQUESTS && profile_label(profile, row->labels, key))
			return true;
	return false;
}

bool selection_splits_endpoints(const struct selection *selection)
{
	VEC_FOREACH(condition, &selection->conditions)
		if (!endpoints_have_label(selection->profile, (*condition)->key))
			return true;
	return cuts_window(selection);
}

bool selection_keeps_distribution(struct selection *selection, const struct distribution *row)
{
	if (!keeps_labels(selection, row->labels, 0))
		return false;
	if (row->kind == DISTRIBUTION_REQUESTS)
		return true;
	const char *state = profile_label(selection->profile, row->labels, LABEL_STATE) ?: "";
	return !cuts_window(selection) && !selection->view->slower_than &&
	       (!selection->states ||
		selection->states & 1U << MIN(state_from_name(state), STATE_OTHER)) &&
	       keeps_stack(selection, row->stack);
}

bool selection_keeps_pause(const struct selection *selection, const struct pause *pause)
{
	VEC_FOREACH(condition, &selection->conditions) {
		const char *value =
			profile_label(selection->profile, pause->labels, (*condition)->key);
		if (value && !where_matches(*condition, value))
			return false;
	}
	return pause->start_ns + pause->duration_ns >= selection->range.from_ns &&
	       pause->start_ns < selection->range.to_ns;
}

struct error *selection_check(const struct selection *selection)
{
	struct error *err = NULL;
	VEC_FOREACH(condition, &selection->conditions)
		err = err ?: where_check(*condition);
	return err;
}

enum idleness selection_idleness(struct selection *selection, const struct sample *sample)
{
	unsigned marks = stack_marks(selection, sample->stack);
	if (marks & MARK_BUSY)
		return BUSY_BY_FRAME;
	if (marks & MARK_IDLE && state_of_sample(selection->profile, sample) != STATE_RUNNING)
		return IDLE_BY_FRAME;
	return IDLE_AS_LABELLED;
}

struct time_range selection_window(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	if (!profile->start_ns || !profile->end_ns)
		return (struct time_range){profile->start_ns, profile->end_ns};
	uint64_t from_ns = MAX(profile->start_ns, selection->range.from_ns);
	return (struct time_range){from_ns,
				   MAX(from_ns, MIN(profile->end_ns, selection->range.to_ns))};
}
