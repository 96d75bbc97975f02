#include "profile/analysis/measure.h"

#include "base/alloc.h"
#include "base/text.h"

#include <math.h>

static bool is_hidden(const struct measure *measure, const struct sample *sample)
{
	if (!measure->idle_key)
		return false;
	struct labels labels = profile_labels(measure->profile, sample->labels);
	for (size_t i = 0; i < labels.count; i++)
		if (labels.items[i].key == measure->idle_key)
			return true;
	return false;
}

uint64_t measure_amount(const struct measure *measure, const struct sample *sample)
{
	if (sample->event != measure->event || is_hidden(measure, sample))
		return 0;
	return measure->by_weight ? sample->weight : sample->count;
}

static void choose_amounts(struct measure *measure, const struct view *view)
{
	const struct profile *profile = measure->profile;
	uint64_t count = 0, weight = 0, period = 0;
	bool periods_differ = false, all_have_weight = true;
	VEC_FOREACH(sample, &profile->samples) {
		if (sample->event != measure->event)
			continue;
		count += sample->count;
		weight += sample->weight;
		all_have_weight &= sample->weight > 0;
		if (!period && sample->count)
			period = sample->weight / sample->count;
		periods_differ |= sample->weight != period * sample->count;
	}
	bool weighted = profile->events.items[measure->event].weighted;
	measure->in_samples = !weighted && !(view->total && weight);
	measure->by_weight = !measure->in_samples || (periods_differ && all_have_weight);
	if (measure->in_samples && measure->by_weight)
		measure->scale = (double)count / (double)weight;
}

enum ending {
	ENDING_UNKNOWN,
	ENDING_WHOLE,
	ENDING_BROKEN,
	ENDING_TRUNCATED,
	ENDING_STACKLESS,
	ENDING_COUNT
};

static enum ending ending_of_marker(const char *name)
{
	if (text_starts_with(name, MARKER_BROKEN_PREFIX))
		return ENDING_BROKEN;
	if (text_equals(name, MARKER_TRUNCATED))
		return ENDING_TRUNCATED;
	if (text_equals(name, MARKER_LOST) || text_equals(name, MARKER_UNSAMPLED) ||
	    text_equals(name, MARKER_UNCOUNTED))
		return ENDING_STACKLESS;
	return ENDING_WHOLE;
}

// The marker is among the markers at the root of the stack, or is the last frame under --reverse.
static enum ending ending_of_stack(const struct profile *profile, struct stack stack)
{
	if (!stack.depth)
		return ENDING_STACKLESS;
	for (size_t i = 0;
	     i < stack.depth && profile_frame(profile, stack.frames[i])->kind == FRAME_MARKER;
	     i++) {
		enum ending ending = ending_of_marker(profile_frame_name(profile, stack.frames[i]));
		if (ending != ENDING_WHOLE)
			return ending;
	}
	return ending_of_marker(profile_frame_name(profile, stack.frames[stack.depth - 1]));
}

static void add_up(struct measure *measure)
{
	const struct profile *profile = measure->profile;
	CLEANUP(free) uint8_t *endings = xcalloc(intern_count(&profile->stacks), 1);
	uint64_t amounts[ENDING_COUNT] = {0};
	VEC_FOREACH(sample, &profile->samples) {
		if (sample->event != measure->event)
			continue;
		uint64_t amount = measure->by_weight ? sample->weight : sample->count;
		if (is_hidden(measure, sample)) {
			measure->hidden += amount;
			continue;
		}
		if (!endings[sample->stack])
			endings[sample->stack] =
				ending_of_stack(profile, profile_stack(profile, sample->stack));
		amounts[endings[sample->stack]] += amount;
		measure->total += amount;
		measure->samples += sample->count;
		measure->weight += sample->weight;
	}
	measure->broken = amounts[ENDING_BROKEN];
	measure->truncated = amounts[ENDING_TRUNCATED];
	measure->stackless = amounts[ENDING_STACKLESS];
}

struct measure measure_event(const struct profile *profile, const struct view *view, uint32_t event,
			     enum idle_policy policy)
{
	struct measure measure = {
		.profile = profile, .event = event, .in_samples = true, .scale = 1};
	if (event >= profile->events.count)
		return measure;
	if (policy == IDLE_AS_VIEWED && !view->idle)
		intern_find(&profile->strings, LABEL_IDLE, strlen(LABEL_IDLE), &measure.idle_key);
	choose_amounts(&measure, view);
	add_up(&measure);
	return measure;
}

double measure_share(const struct measure *measure, uint64_t amount)
{
	return measure->total ? 100.0 * (double)amount / (double)measure->total : 0;
}

double measure_whole_share(const struct measure *measure)
{
	uint64_t walked = measure->total - measure->stackless;
	uint64_t whole = walked - measure->broken - measure->truncated;
	return walked ? 100.0 * (double)whole / (double)walked : 100;
}

static struct quantity_text format_count(uint64_t count, const char *noun)
{
	struct quantity_text out;
	snprintf(out.text, sizeof(out.text), "%.22s %.6s%s", count_format(count).text, noun,
		 count == 1 ? "" : "s");
	return out;
}

struct quantity_text measure_format(const struct measure *measure, uint64_t amount)
{
	if (measure->in_samples)
		return format_count(llround((double)amount * measure->scale), "sample");
	enum unit unit = measure->profile->events.items[measure->event].unit;
	if (unit == UNIT_EVENTS)
		return format_count(amount, "event");
	return unit == UNIT_BYTES ? size_format(amount) : duration_format(amount);
}

uint64_t profile_lost(const struct profile *profile)
{
	uint64_t lost = 0;
	VEC_FOREACH(loss, &profile->losses)
		lost += loss->count;
	return lost;
}
