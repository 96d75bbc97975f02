#include "profile/analysis/time_series.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "profile/analysis/call_site.h"

#include <math.h>

// Only the heaviest places get a value for each row.
#define MAX_PLACES 1000
// A change counts only if it reaches both this fraction of the usual total and this many standard
// deviations.
#define LEAST_CHANGE 0.1
#define LEAST_DEVIATIONS 4
// The standard deviation of a normal distribution, in median absolute deviations.
#define DEVIATION_PER_MAD 1.4826

struct tally {
	struct place place;
	uint64_t weight;
	double *rates; // by row, or NULL if the place is not among the heaviest
};

struct builder {
	const struct measure *measure;
	const struct view *view;
	const struct time_rows *rows;
	bool of_waits;
	double sample_weight; // what one independent sample weighs
	VEC(struct tally) tallies;
	struct call_sites sites;
	struct map by_sample, by_place; // the index of the tally, plus 1
};

static void cleanup_builder(struct builder *builder)
{
	VEC_FOREACH(tally, &builder->tallies)
		free(tally->rates);
	VEC_FREE(&builder->tallies);
	call_sites_clear(&builder->sites);
	map_clear(&builder->by_sample);
	map_clear(&builder->by_place);
}

static bool is_ready(enum thread_state state)
{
	return state != STATE_RUNNING && !state_is_blocked(state);
}

static struct place place_of(struct builder *builder, const struct sample *sample)
{
	const struct profile *profile = builder->measure->profile;
	struct place place = {state_of_sample(profile, sample), CATEGORY_NATIVE};
	if (is_ready(place.state) || place.state == STATE_SAFEPOINT)
		return place;
	place.category =
		category_of_thread(profile_label(profile, sample->labels, LABEL_THREAD)
					   ?: profile_label(profile, sample->labels, LABEL_POOL));
	if (place.category != CATEGORY_NATIVE)
		return place;
	place.frame = call_sites_find(&builder->sites, sample->stack).caller;
	place.peer = profile_label(profile, sample->labels, LABEL_PEER);
	return place;
}

static struct tally *tally_of(struct builder *builder, const struct sample *sample)
{
	union map_value *known =
		map_insert(&builder->by_sample, (uint64_t)sample->stack << 32 | sample->labels);
	if (!known->number) {
		struct place place = place_of(builder, sample);
		const struct frame *frame = profile_frame(builder->measure->profile, place.frame);
		// A profile holds each string once, so equal peers are equal pointers.
		uint64_t key[] = {place.state, place.category, frame->name,
				  builder->view->lines ? frame->line : 0, (uintptr_t)place.peer};
		union map_value *same =
			map_insert(&builder->by_place, hash_bytes(key, sizeof(key)));
		if (!same->number) {
			VEC_PUSH(&builder->tallies, {place});
			same->number = builder->tallies.count;
		}
		known->number = same->number;
	}
	return &builder->tallies.items[known->number - 1];
}

// Some imported events have counts but no weights.
static uint64_t weight_of(const struct measure *measure, const struct sample *sample)
{
	if (!measure_amount(measure, sample))
		return 0;
	return measure->weight ? sample->weight : sample->count;
}

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double median_of(double *values, size_t count)
{
	if (!count)
		return 0;
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[(count - 1) / 2];
}

static void choose_places(struct builder *builder)
{
	VEC_FOREACH(sample, &builder->measure->profile->samples) {
		uint64_t weight = weight_of(builder->measure, sample);
		if (weight)
			tally_of(builder, sample)->weight += weight;
	}
	CLEANUP(vec_free) VEC(double) weights = {0};
	VEC_FOREACH(tally, &builder->tallies)
		VEC_PUSH(&weights, (double)tally->weight);
	VEC_SORT(&weights, compare_doubles);
	double limit =
		weights.count > MAX_PLACES ? weights.items[weights.count - MAX_PLACES - 1] : 0;
	VEC_FOREACH(tally, &builder->tallies)
		if ((double)tally->weight > limit)
			tally->rates = xcalloc(builder->rows->list.count, sizeof(*tally->rates));
}

static void add_sample(struct builder *builder, const struct sample *sample, uint64_t weight,
		       struct time_series *series)
{
	const struct time_rows *rows = builder->rows;
	const struct tally *tally = tally_of(builder, sample);
	uint64_t length_ns =
		builder->of_waits && !rows->of_windows ? weight / MAX(sample->count, 1) : 0;
	uint64_t end_ns = sample->time_ns + MIN(length_ns, UINT64_MAX - sample->time_ns);
	for (size_t i = time_rows_find(rows, sample->time_ns); i <= time_rows_find(rows, end_ns);
	     i++) {
		struct series_row *row = &series->rows.items[i];
		if (!row->recorded_ns)
			continue;
		double rate = (double)weight / (double)row->recorded_ns;
		if (length_ns)
			rate *= (double)time_rows_overlap_ns(rows, i, sample->time_ns, end_ns) /
				(double)length_ns;
		row->rate += rate;
		row->running += tally->place.state == STATE_RUNNING ? rate : 0;
		row->ready += is_ready(tally->place.state) ? rate : 0;
		if (tally->rates)
			tally->rates[i] += rate;
	}
}

struct usual {
	double rate, deviation;
};

static struct usual find_usual(const struct time_series *series, const double *rates)
{
	CLEANUP(vec_free) VEC(double) values = {0};
	for (size_t i = 0; i < series->rows.count; i++)
		if (series->rows.items[i].recorded_ns)
			VEC_PUSH(&values, rates[i]);
	double median = median_of(values.items, values.count);
	VEC_FOREACH(value, &values)
		*value = fabs(*value - median);
	return (struct usual){median, DEVIATION_PER_MAD * median_of(values.items, values.count)};
}

// Returns the difference from the usual rate, or 0 if it is too small or could be chance.
static double real_change(const struct builder *builder, uint64_t recorded_ns, double rate,
			  struct usual usual, double usual_total)
{
	if (!recorded_ns)
		return 0;
	double noise = sqrt(MAX(rate, usual.rate) * builder->sample_weight / (double)recorded_ns);
	double least =
		MAX(LEAST_CHANGE * usual_total, LEAST_DEVIATIONS * MAX(noise, usual.deviation));
	return fabs(rate - usual.rate) > least ? rate - usual.rate : 0;
}

static void compare_totals(const struct builder *builder, struct time_series *series)
{
	CLEANUP(vec_free) VEC(double) rates = {0};
	VEC_FOREACH(row, &series->rows)
		VEC_PUSH(&rates, row->rate);
	struct usual usual = find_usual(series, rates.items);
	series->usual_rate = usual.rate;
	for (size_t i = 0; i < rates.count; i++)
		series->rows.items[i].total_change =
			real_change(builder, series->rows.items[i].recorded_ns, rates.items[i],
				    usual, usual.rate);
}

static void compare_place(const struct builder *builder, const struct tally *tally,
			  struct time_series *series)
{
	struct usual usual = find_usual(series, tally->rates);
	if (usual.rate > series->usual_place_rate) {
		series->usual_place_rate = usual.rate;
		series->usual_place = tally->place;
	}
	for (size_t i = 0; i < series->rows.count; i++) {
		struct series_row *row = &series->rows.items[i];
		double change = real_change(builder, series->rows.items[i].recorded_ns,
					    tally->rates[i], usual, series->usual_rate);
		if (change > row->excess) {
			row->excess = change;
			row->place = tally->place;
		}
	}
}

void time_series_compute(const struct measure *measure, const struct view *view,
			 const struct time_rows *rows, struct time_series *ret)
{
	const struct event *event = &measure->profile->events.items[measure->event];
	CLEANUP(builder)
	struct builder builder = {measure, view, rows, event_holds_waits(event),
				  .sites.profile = measure->profile};
	// A wait is measured exactly, so it counts as one sample for each interval that it lasts.
	builder.sample_weight = builder.of_waits && event->period
					? (double)event->period
					: (double)(measure->weight ?: measure->samples) /
						  (double)MAX(measure->samples, 1);
	VEC_EXTEND(&ret->rows, rows->list.count);
	for (size_t i = 0; i < rows->list.count; i++)
		ret->rows.items[i].recorded_ns = time_rows_recorded_ns(rows, i, event->name);
	choose_places(&builder);
	VEC_FOREACH(sample, &measure->profile->samples) {
		uint64_t weight = weight_of(measure, sample);
		if (weight)
			add_sample(&builder, sample, weight, ret);
	}
	compare_totals(&builder, ret);
	VEC_FOREACH(tally, &builder.tallies)
		if (tally->rates)
			compare_place(&builder, tally, ret);
}

void time_series_clear(struct time_series *series)
{
	VEC_FREE(&series->rows);
}
