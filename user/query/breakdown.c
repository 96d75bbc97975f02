#include "query/breakdown.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/model/state.h"
#include "query/explain.h"
#include "query/kept.h"
#include "store/levels.h"

#define USUAL_BUCKETS 300
#define MAX_BUCKETS 20000
// Most of these steps divide the larger steps, and the widths of the roll-ups are among them.
static const unsigned steps_s[] = {1,	2,   5,	   10,	 20,   30,    60,    120,
				   300, 600, 1800, 3600, 7200, 21600, 43200, 86400};

void breakdown_clear(struct breakdown *breakdown)
{
	profile_destroy(breakdown->profile);
	running_time_clear(&breakdown->time);
	VEC_FREE(&breakdown->shares);
	*breakdown = (struct breakdown){0};
}

struct error *breakdown_select(struct store *store, const struct query *query,
			       const struct store_query *sums, struct breakdown *breakdown)
{
	const struct view *view = &query->view;
	unsigned states = ~0U;
	struct error *err = view->states ? state_parse_list(view->states, &states) : NULL;
	err = err
		      ?: (view->slower_than ? kept_read_slow : query_read)(store, query, sums,
									   &breakdown->profile);
	if (err)
		return err;
	struct profile *profile = breakdown->profile;
	breakdown->event = query_pick_event(query, profile);
	size_t kept = 0;
	VEC_FOREACH(sample, &profile->samples) {
		if (&profile->events.items[sample->event] != breakdown->event ||
		    (!view->idle && profile_label(profile, sample->labels, LABEL_IDLE)) ||
		    (view->states && !(states & 1U << state_of_sample(profile, sample))))
			continue;
		breakdown->total += sample->weight;
		profile->samples.items[kept++] = *sample;
	}
	profile->samples.count = kept;
	return NULL;
}

struct error *breakdown_read_times(struct store *store, const struct query *query,
				   const struct store_query *sums, struct breakdown *breakdown)
{
	if (!breakdown->event)
		return NULL;
	// A window that has arrived since the sums were read must not add to the time.
	const struct profile *profile = breakdown->profile;
	struct store_query same = *sums;
	same.to_ns = MIN(sums->to_ns ?: UINT64_MAX, MAX(profile->end_ns, profile->start_ns + 1));
	if (query->view.to)
		breakdown->time.range_ns = sums->to_ns - MIN(sums->from_ns, sums->to_ns);
	struct error *err = running_time_read(store, &same, breakdown->event,
					      profile->samples.count, &breakdown->time);
	breakdown->running_ns = running_time_of(&breakdown->time, NULL, NULL);
	return err;
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;
	return strcmp(a->key, b->key) ?: COMPARE(b->total, a->total) ?: strcmp(a->value, b->value);
}

// The keys of `totals` are the string ids of a label's key and value.
static void list_shares(struct breakdown *breakdown, const struct map *totals)
{
	MAP_FOREACH(entry, totals)
		VEC_PUSH(&breakdown->shares,
			 {profile_string(breakdown->profile, entry->key >> 32),
			  profile_string(breakdown->profile, (uint32_t)entry->key),
			  entry->value.number});
	VEC_SORT(&breakdown->shares, compare_shares);
	VEC_FOREACH(share, &breakdown->shares) {
		if (share == breakdown->shares.items || share->key != share[-1].key)
			running_time_group(&breakdown->time, share->key, NULL);
		share->running_ns = running_time_of(&breakdown->time, share->value, NULL);
	}
}

struct error *breakdown_by_labels(struct store *store, const struct query *query,
				  bool wants_running_times, struct breakdown *ret)
{
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	sums.all_labels = sums.without_stacks = true;
	err = err ?: breakdown_select(store, query, &sums, ret);
	if (!err && wants_running_times)
		err = breakdown_read_times(store, query, &sums, ret);
	if (err)
		return err;
	free(explain_warn_of_labels(store, query, NULL, ret->profile));
	CLEANUP(map_clear) struct map totals = {0};
	VEC_FOREACH(sample, &ret->profile->samples) {
		struct labels labels = profile_labels(ret->profile, sample->labels);
		for (const struct label *label = labels.items; labels.count--; label++)
			map_insert(&totals, (uint64_t)label->key << 32 | label->value)->number +=
				sample->weight;
	}
	list_shares(ret, &totals);
	return NULL;
}

static uint64_t round_step_ns(uint64_t least_ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps_s); i++)
		if (steps_s[i] * NS_PER_S >= least_ns)
			return steps_s[i] * NS_PER_S;
	return query_align_step_ns(least_ns + 43200 * NS_PER_S); // up to whole days
}

// Finds the usual distance between the range's first windows. Those are the oldest and so the
// longest, and finer buckets would show gaps between them. It takes the median, so that a time in
// which nothing was recorded does not widen the result.
static struct error *measure_windows(struct store *store, struct time_range span, uint64_t *ret_ns)
{
	const uint64_t longest_ns = 600 * NS_PER_S;
	struct store_query sums = {.from_ns = span.from_ns,
				   .to_ns = MIN(span.from_ns + 2 * longest_ns, span.to_ns) ?: 1,
				   .resolution_ns = NS_PER_S,
				   .without_stacks = true};
	CLEANUP(profile_destroy) struct profile *profile = NULL;
	struct error *err = store_query(store, &sums, &profile);
	if (err)
		return err;
	CLEANUP(map_clear) struct map times = {0};
	VEC_FOREACH(sample, &profile->samples)
		map_insert(&times, sample->time_ns);
	CLEANUP(vec_free) struct u64_vec distances_ns = {0};
	MAP_FOREACH(entry, &times)
		VEC_PUSH(&distances_ns, entry->key);
	VEC_SORT(&distances_ns, compare_u64);
	for (size_t i = 0; i < distances_ns.count; i++) {
		uint64_t *at_ns = &distances_ns.items[i];
		*at_ns = (i + 1 < distances_ns.count ? at_ns[1] : MAX(profile->end_ns, *at_ns)) -
			 *at_ns;
	}
	VEC_SORT(&distances_ns, compare_u64);
	*ret_ns = times.count ? MIN(distances_ns.items[times.count / 2], longest_ns) : 0;
	return NULL;
}

struct error *breakdown_choose_step(struct store *store, struct time_range span, size_t buckets,
				    uint64_t *ret_ns)
{
	uint64_t window_ns = 0;
	struct error *err = measure_windows(store, span, &window_ns);
	// Windows are a little longer or shorter than they are meant to be.
	*ret_ns = round_step_ns(MAX((span.to_ns - span.from_ns) / buckets, window_ns / 10 * 9));
	return err;
}

static struct error *lay_out_buckets(struct store *store, struct time_range span, uint64_t step_ns,
				     struct breakdown *breakdown)
{
	struct error *err =
		step_ns ? NULL : breakdown_choose_step(store, span, USUAL_BUCKETS, &step_ns);
	if (err)
		return err;
	breakdown->step_ns = step_ns;
	breakdown->start_ns = span.from_ns / step_ns * step_ns;
	breakdown->buckets = (span.to_ns - breakdown->start_ns + step_ns - 1) / step_ns;
	if (breakdown->buckets > MAX_BUCKETS)
		return error_usage("a step of %s gives more than %d buckets",
				   duration_format(step_ns).text, MAX_BUCKETS);
	return NULL;
}

struct error *breakdown_by_time(struct store *store, const struct query *query, uint64_t step_ns,
				struct breakdown *ret)
{
	struct store_query sums;
	struct time_range span;
	struct error *err = query_for_store(store, query, &sums, &span);
	err = err ?: lay_out_buckets(store, span, step_ns, ret);
	const char *labels[] = {LABEL_IDLE, LABEL_STATE, query->by ?: ""};
	sums.labels = (struct string_vec){labels, ARRAY_SIZE(labels) - !query->by};
	sums.resolution_ns = ret->step_ns;
	sums.without_stacks = true;
	sums.to_ns = span.to_ns ?: 1; // a window that is written meanwhile would have no bucket
	err = err ?: breakdown_select(store, query, &sums, ret);
	err = err ?: breakdown_read_times(store, query, &sums, ret);
	if (err)
		return err;
	struct profile *profile = ret->profile;
	free(explain_warn_of_labels(store, query, query->by, profile));
	CLEANUP(map_clear) struct map totals = {0};
	uint64_t key = profile_add_string(profile, query->by);
	VEC_FOREACH(sample, &profile->samples) {
		const char *value = profile_label(profile, sample->labels, query->by ?: "");
		map_insert(&totals, key << 32 | profile_add_string(profile, value))->number +=
			sample->weight;
	}
	list_shares(ret, &totals);
	return NULL;
}

size_t breakdown_count_values(const struct breakdown *breakdown, const struct share *first)
{
	const struct share *end = first;
	while (end < breakdown->shares.items + breakdown->shares.count && end->key == first->key)
		end++;
	return end - first;
}

bool breakdown_is_of_level(const struct breakdown *breakdown)
{
	return breakdown->event && event_is_level(breakdown->event);
}

double breakdown_rate(const struct breakdown *breakdown, uint64_t weight, uint64_t running_ns)
{
	if (breakdown_is_of_level(breakdown))
		return (double)level_average_bytes(weight, running_ns);
	bool is_time = breakdown->event && breakdown->event->unit == UNIT_NANOSECONDS;
	return running_ns ? (double)weight / (double)running_ns * (is_time ? 1 : NS_PER_S) : 0;
}

const char *breakdown_rate_unit(const struct breakdown *breakdown)
{
	const struct event *event = breakdown->event;
	if (event->unit == UNIT_NANOSECONDS)
		return event_describe(event)->kind == EVENT_KIND_TIMED ? "threads" : "cores";
	if (event_is_level(event))
		return "size";
	return event->unit == UNIT_BYTES ? "bytes/s" : "events/s";
}

struct quantity_text breakdown_format_rate(const struct breakdown *breakdown, double rate)
{
	if (breakdown_is_of_level(breakdown))
		return size_format((uint64_t)rate);
	struct quantity_text out;
	snprintf(out.text, sizeof(out.text), "%.3f", rate);
	return out;
}
