#include "profile/analysis/time_rows.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

#include <strings.h>

// A shorter recording gets steps of less than a second.
#define FEWEST_SECONDS 5

struct error *time_rows_lay_out(struct time_rows *rows, uint64_t start_ns, uint64_t step_ns,
				size_t count)
{
	if (count > MAX_TIME_ROWS)
		return error_hint(error_usage("--by time with a step of %s gives more than %s rows",
					      duration_format(step_ns).text,
					      count_format(MAX_TIME_ROWS).text),
				  "choose a longer step, or a range with --from and --to");
	rows->start_ns = start_ns;
	rows->step_ns = step_ns;
	VEC_EXTEND(&rows->list, count);
	return NULL;
}

void time_rows_clear(struct time_rows *rows)
{
	VEC_FOREACH(row, &rows->list)
		histogram_clear(&row->requests);
	VEC_FREE(&rows->list);
	intern_clear(&rows->causes);
	VEC_FOREACH(event, &rows->events)
		free(*event);
	VEC_FREE(&rows->events);
	VEC_FREE(&rows->event_times_ns);
}

void time_rows_add_recorded(struct time_rows *rows, const char *event, const uint64_t *times_ns)
{
	for (size_t i = 0; i < rows->list.count; i++)
		rows->list.items[i].recorded_ns = MAX(rows->list.items[i].recorded_ns, times_ns[i]);
	if (!event)
		return;
	VEC_PUSH(&rows->events, xstrdup(event));
	VEC_APPEND(&rows->event_times_ns, times_ns, rows->list.count);
}

uint64_t time_rows_recorded_ns(const struct time_rows *rows, size_t row, const char *event)
{
	for (size_t i = 0; i < rows->events.count; i++)
		if (strcasecmp(rows->events.items[i], event) == 0)
			return rows->event_times_ns.items[i * rows->list.count + row];
	return rows->list.items[row].recorded_ns;
}

size_t time_rows_find(const struct time_rows *rows, uint64_t time_ns)
{
	return MIN((time_ns - MIN(rows->start_ns, time_ns)) / rows->step_ns, rows->list.count - 1);
}

uint64_t time_rows_overlap_ns(const struct time_rows *rows, size_t row, uint64_t start_ns,
			      uint64_t end_ns)
{
	uint64_t from_ns = rows->start_ns + row * rows->step_ns;
	uint64_t to_ns = MIN(end_ns, from_ns + rows->list.items[row].recorded_ns);
	return to_ns - MIN(MAX(start_ns, from_ns), to_ns);
}

static uint64_t choose_step(uint64_t length_ns)
{
	static const unsigned tenths_of_s[] = {1,   2,	 5,    10,   20,   50,	  100,	200,
					       300, 600, 1200, 3000, 6000, 18000, 36000};
	// A recording of a minute lasts a little longer, and still gets rows of a second.
	uint64_t least_ns = length_ns < FEWEST_SECONDS * NS_PER_S
				    ? length_ns / (2 * FEWEST_SECONDS + 1)
				    : MAX(length_ns / (USUAL_TIME_ROWS + 1), NS_PER_S);
	for (size_t i = 0; i < ARRAY_SIZE(tenths_of_s); i++)
		if (tenths_of_s[i] * (NS_PER_S / 10) >= least_ns)
			return tenths_of_s[i] * (NS_PER_S / 10);
	const uint64_t hour_ns = 3600 * NS_PER_S;
	return (least_ns / hour_ns + 1) * hour_ns;
}

static void add_pause(struct time_rows *rows, struct time_row *row, const struct profile *profile,
		      const struct pause *pause, uint64_t part_ns)
{
	row->paused_ns += part_ns;
	if (part_ns <= row->longest_pause_ns)
		return;
	row->longest_pause_ns = part_ns;
	row->pause_cause =
		pause->cause ? intern_string(&rows->causes, profile_string(profile, pause->cause))
			     : NULL;
}

void time_rows_add_windows(struct time_rows *rows, size_t row, const struct profile *windows)
{
	VEC_FOREACH(distribution, &windows->distributions)
		if (distribution->kind == DISTRIBUTION_REQUESTS)
			histogram_merge(&rows->list.items[row].requests, &distribution->histogram);
	VEC_FOREACH(pause, &windows->pauses)
		add_pause(rows, &rows->list.items[row], windows, pause, pause->duration_ns);
}

static void add_tables(struct time_rows *rows, const struct profile *profile)
{
	VEC_FOREACH(request, &profile->requests)
		histogram_add(&rows->list.items[time_rows_find(rows, request->start_ns)].requests,
			      request->duration_ns, 1);
	uint64_t counted = 0;
	VEC_FOREACH(distribution, &profile->distributions)
		if (distribution->kind == DISTRIBUTION_REQUESTS)
			counted += distribution->histogram.count;
	rows->unlisted_requests = counted - MIN(profile->requests.count, counted);

	VEC_FOREACH(pause, &profile->pauses) {
		uint64_t end_ns = pause->start_ns + pause->duration_ns;
		for (size_t row = time_rows_find(rows, pause->start_ns);
		     row <= time_rows_find(rows, end_ns); row++)
			add_pause(rows, &rows->list.items[row], profile, pause,
				  time_rows_overlap_ns(rows, row, pause->start_ns, end_ns));
	}
}

struct error *time_rows_of_profile(const struct profile *profile, uint64_t step_ns,
				   struct time_rows *ret)
{
	uint64_t start_ns = UINT64_MAX, end_ns = 0;
	VEC_FOREACH(sample, &profile->samples) {
		if (!sample->time_ns)
			return error_hint(
				error_create("--by time needs times, and some samples have none"),
				"pprof, JFR and `perf script` text keep the times of samples; "
				"folded stacks do "
				"not");
		start_ns = MIN(start_ns, sample->time_ns);
		end_ns = MAX(end_ns, sample->time_ns + 1);
	}
	if (!end_ns)
		return NULL;
	start_ns = MIN(start_ns, profile->start_ns ?: UINT64_MAX);
	uint64_t length_ns = MAX(end_ns, profile->end_ns) - start_ns;
	step_ns = step_ns ?: choose_step(length_ns);
	size_t count = MAX(length_ns / step_ns + (length_ns % step_ns >= step_ns / 2), 1);
	struct error *err = time_rows_lay_out(ret, start_ns, step_ns, count);
	if (err)
		return err;
	for (size_t i = 0; i < count; i++)
		ret->list.items[i].recorded_ns = i + 1 < count ? step_ns : length_ns - i * step_ns;
	add_tables(ret, profile);
	return NULL;
}
