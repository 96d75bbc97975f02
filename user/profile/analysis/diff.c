#include "profile/analysis/diff.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/copy.h"
#include "profile/model/state.h"

static struct error *pick_events(const struct profile *before, const struct profile *after,
				 const char *wanted, const struct event *ret[2])
{
	VEC_FOREACH(event, &after->events) {
		ret[0] = profile_find_event(before, event->name);
		ret[1] = event;
		if (ret[0] && (!wanted || text_equals(event->name, wanted)))
			return NULL;
	}
	const struct profile *sides[] = {before, after};
	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		if (!sides[i]->events.count)
			return error_create(
				"there is nothing to compare: a profile has no samples");
		ret[i] = wanted ? profile_find_event(sides[i], wanted) : sides[i]->events.items;
		if (!ret[i])
			return error_hint(error_create("the %s profile has no event '%s'",
						       i ? "second" : "first", wanted),
					  "its first event is '%s'",
					  sides[i]->events.items[0].name);
	}
	return NULL;
}

// Samples with unequal weights are as precise as a smaller number of equal samples (Kish's
// effective sample size). A wait is measured exactly, so it counts as one sample for each interval
// that it lasts.
static double sample_size(const struct measure *measure)
{
	const struct event *event = &measure->profile->events.items[measure->event];
	if (event_holds_waits(event) && event->period)
		return (double)measure->weight / (double)event->period;
	double squares = 0;
	VEC_FOREACH(sample, &measure->profile->samples) {
		double amount = (double)measure_amount(measure, sample);
		squares += amount * amount / (double)MAX(sample->count, 1);
	}
	return (double)measure->total * (double)measure->total / squares;
}

// Adds one event of `from` to `to`, under a new name.
static void copy_event(struct profile *to, const struct profile *from, uint32_t event,
		       const char *name)
{
	struct event renamed = from->events.items[event];
	renamed.name = name;
	uint32_t index = profile_add_event(to, &renamed);
	CLEANUP(copier_clear) struct copier copier = {.to = to, .from = from};
	VEC_FOREACH(sample, &from->samples) {
		if (sample->event != event)
			continue;
		struct sample copy = {
			.count = sample->count, .weight = sample->weight, .event = index};
		copy.stack = copier_stack(&copier, sample->stack);
		copy.labels = copier_labels(&copier, sample->labels);
		profile_add_sample(to, copy);
	}
	profile_merge_properties(to, from);
}

// Does to a profile in place what copy_event does to an empty one.
static void keep_event(struct profile *profile, uint32_t event, const char *name)
{
	struct event renamed = profile->events.items[event];
	renamed.name = name;
	CLEANUP(vec_free) typeof(profile->samples) samples = profile->samples;
	CLEANUP(vec_free) struct string_vec warnings = profile->warnings;
	profile->samples = (typeof(samples)){0};
	profile->warnings = (struct string_vec){0};
	profile_restart(profile);
	VEC_APPEND(&profile->warnings, warnings.items, warnings.count);
	profile->resolution_ns = RESOLUTION_NONE;
	profile->start_ns = profile->end_ns = 0;
	profile->events.count = 0;
	profile_add_event(profile, &renamed);
	VEC_FOREACH(sample, &samples)
		if (sample->event == event)
			profile_add_sample(profile, (struct sample){.count = sample->count,
								    .weight = sample->weight,
								    .stack = sample->stack,
								    .labels = sample->labels});
}

// Takes ownership of the profile. The first side's profile becomes the comparison's profile.
static struct error *add_side(struct diff *diff, struct diff_side *side, const char *name,
			      struct profile *profile, uint32_t event, const struct view *view)
{
	// A root frame for each process would keep equal stacks apart if only one side had several
	// processes.
	struct view adjusted = *view;
	adjusted.merge_processes = true;
	adjusted.reverse = false;
	CLEANUP(profile_destroy) struct profile *viewed = profile;
	if (view_changes(&adjusted, profile)) {
		struct error *err = view_apply(&adjusted, profile, &viewed);
		if (err)
			return error_wrap(err, "%s", name);
		profile_destroy(profile);
	}
	struct profile *to = diff->profile ?: viewed;
	side->name = profile_keep_string(to, name);
	side->event_name = profile_keep_string(to, viewed->events.items[event].name);
	side->descriptor = event_describe(&viewed->events.items[event]);
	side->start_ns = viewed->start_ns;
	side->end_ns = viewed->end_ns;
	if (to == viewed) {
		keep_event(viewed, event, "before");
		diff->profile = TAKE(viewed);
		return NULL;
	}
	copy_event(to, viewed, event, "after");
	VEC_FOREACH(warning, &viewed->warnings)
		profile_warn(to, "%s", *warning);
	return NULL;
}

static struct error *measure_side(struct diff *diff, struct diff_side *side, uint32_t event,
				  const struct view *view)
{
	side->measure = measure_event(diff->profile, view, event, IDLE_AS_VIEWED);
	if (side->measure.hidden && !side->measure.total)
		return error_hint(error_create("%s holds only idle time", side->name),
				  "add --idle to compare idle time too");
	if (!side->measure.total)
		return error_create("%s has no '%s' samples%s", side->name, side->event_name,
				    view_selects(view) ? " that the view options select" : "");
	side->totals = side == &diff->before
			       ? totals_create(&side->measure)
			       : totals_create_beside(&side->measure, diff->before.totals);
	side->sample_size = sample_size(&side->measure);
	return NULL;
}

struct frame_mix {
	bool java, native;
};

static struct frame_mix frame_mix(const struct diff *diff, const struct diff_side *side)
{
	struct frame_mix mix = {0};
	VEC_FOREACH(method, &side->totals->methods) {
		enum frame_kind kind = profile_frame(diff->profile, method->frame)->kind;
		if (!method->total || kind == FRAME_MARKER || kind == FRAME_CLASS)
			continue;
		mix.java |= frame_kind_is_java(kind);
		mix.native |= !frame_kind_is_java(kind);
	}
	return mix;
}

// Folded stacks do not say what they counted.
static bool could_be(const struct diff_side *side, const struct diff_side *other)
{
	return side->descriptor->traits & TRAIT_UNNAMED && other->measure.in_samples;
}

static void warn_of_mismatches(struct diff *diff)
{
	const struct diff_side *before = &diff->before, *after = &diff->after;
	if (!text_equals(before->event_name, after->event_name) && !could_be(before, after) &&
	    !could_be(after, before))
		profile_warn(diff->profile,
			     "these are different events: %s holds '%s', and %s holds '%s'",
			     before->name, before->event_name, after->name, after->event_name);

	if (diff->of_levels)
		return;
	struct frame_mix old = frame_mix(diff, before), new = frame_mix(diff, after);
	if (old.java && new.java && old.native != new.native)
		profile_warn(diff->profile,
			     "only %s has native or kernel frames; --java-only folds them into "
			     "their Java callers, which makes the profiles comparable",
			     old.native ? before->name : after->name);
}

struct error *diff_create(struct profile *before, struct profile *after, const struct view *view,
			  const struct diff_options *options, struct diff **ret)
{
	CLEANUP(profile_destroy) struct profile *first = before;
	CLEANUP(profile_destroy) struct profile *second = after;
	const struct event *events[2];
	struct error *err = pick_events(before, after, options->event, events);
	if (err)
		return err;

	CLEANUP(diff_destroy) struct diff *diff = xcalloc(1, sizeof(*diff));
	// Levels are compared by value, because a share stays the same when all memory grows
	// together.
	diff->of_levels = event_is_level(events[0]) && event_is_level(events[1]);
	diff->absolute = options->absolute || diff->of_levels;
	// Counts of samples that were taken at different rates cannot be compared, but their
	// weights can.
	struct view valued = *view;
	valued.total |= options->absolute && events[0]->period && events[1]->period &&
			events[0]->period != events[1]->period;

	err = add_side(diff, &diff->before, options->before_name ?: "before", TAKE(first),
		       events[0] - before->events.items, view);
	if (!err)
		err = add_side(diff, &diff->after, options->after_name ?: "after", TAKE(second),
			       events[1] - after->events.items, view);
	if (!err)
		err = measure_side(diff, &diff->before, 0, &valued);
	if (!err)
		err = measure_side(diff, &diff->after, 1, &valued);
	if (err)
		return err;
	warn_of_mismatches(diff);
	*ret = TAKE(diff);
	return NULL;
}

void diff_destroy(struct diff *diff)
{
	if (!diff)
		return;
	totals_destroy(diff->before.totals);
	totals_destroy(diff->after.totals);
	profile_destroy(diff->profile);
	free(diff);
}

struct profile *diff_extract(const struct diff *diff, const struct diff_side *side)
{
	struct profile *profile = profile_create(RESOLUTION_NONE);
	copy_event(profile, diff->profile, side->measure.event, side->event_name);
	profile->start_ns = side->start_ns;
	profile->end_ns = side->end_ns;
	return profile;
}

double diff_value(const struct diff *diff, const struct diff_side *side, uint64_t amount)
{
	return diff->absolute ? (double)amount * side->measure.scale
			      : measure_share(&side->measure, amount);
}

bool diff_has_one_unit(const struct diff *diff)
{
	const struct event *events = diff->profile->events.items;
	bool in_samples = diff->before.measure.in_samples;
	return in_samples == diff->after.measure.in_samples &&
	       (in_samples || events[0].unit == events[1].unit);
}
