#include "query/running_time.h"

#include "base/alloc.h"
#include "base/text.h"
#include "store/details.h"
#include "store/spans.h"

struct subject {
	struct interval_vec intervals; // in order, and apart from each other
	uint64_t total_ns, on_hosts_ns, longest_on_a_host_ns;
};

// A span of one subject on one host.
struct piece {
	uint64_t subject;
	uint32_t host;
	struct interval interval;
};

static int compare_intervals(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;
	return COMPARE(a->start_ns, b->start_ns);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	return COMPARE(a->subject, b->subject) ?: COMPARE(a->host, b->host);
}

// Sorts the intervals, and joins those that touch.
static void unite(struct interval_vec *intervals)
{
	VEC_SORT(intervals, compare_intervals);
	size_t kept = 0;
	VEC_FOREACH(next, intervals) {
		struct interval *last = kept ? &intervals->items[kept - 1] : NULL;
		if (last && next->start_ns <= last->end_ns)
			last->end_ns = MAX(last->end_ns, next->end_ns);
		else
			intervals->items[kept++] = *next;
	}
	intervals->count = kept;
}

static struct interval interval_of(const struct sample *span)
{
	return (struct interval){span->time_ns, span->time_ns + span->weight};
}

static bool is_span_of(const struct profile *spans, const struct sample *span,
		       const struct event *kind)
{
	return &spans->events.items[span->event] == kind;
}

static void list_windows(struct running_time *time)
{
	const struct event *kind = profile_find_event(time->spans, SPANS_OF_WINDOWS);
	VEC_FOREACH(span, &time->spans->samples)
		if (is_span_of(time->spans, span, kind))
			VEC_PUSH(&time->windows, interval_of(span));
	VEC_SORT(&time->windows, compare_intervals);

	CLEANUP(vec_free) struct interval_vec united = {0};
	VEC_APPEND(&united, time->windows.items, time->windows.count);
	unite(&united);
	uint64_t before_ns = 0;
	VEC_FOREACH(interval, &united) {
		VEC_PUSH(&time->recorded, {interval->start_ns, interval->end_ns, before_ns});
		before_ns += interval->end_ns - interval->start_ns;
	}
}

// Returns how much time was recorded before this moment. The intervals of subjects are kept on this
// scale, on which the gaps between windows take no time.
static uint64_t recorded_before(const struct running_time *time, uint64_t ns)
{
	size_t count = VEC_COUNT_UP_TO(&time->recorded, start_ns, ns);
	if (!count)
		return 0;
	const struct recorded_interval *last = &time->recorded.items[count - 1];
	return last->before_ns + MIN(ns, last->end_ns) - last->start_ns;
}

static struct interval on_recorded_scale(const struct running_time *time, struct interval interval)
{
	return (struct interval){recorded_before(time, interval.start_ns),
				 recorded_before(time, interval.end_ns)};
}

static void keep_conditions(struct string_vec *where, bool (*is_dropped)(const char *key))
{
	size_t kept = 0;
	VEC_FOREACH(condition, where) {
		CLEANUP(free) char *key = xstrndup(*condition, strcspn(*condition, "!="));
		if (!is_dropped(key))
			where->items[kept++] = *condition;
	}
	where->count = kept;
}

static bool has_spans_of_labels(const struct profile *spans)
{
	const struct event *kind = profile_find_event(spans, SPANS_OF_LABELS);
	VEC_FOREACH(span, &spans->samples)
		if (is_span_of(spans, span, kind))
			return true;
	return false;
}

struct error *running_time_read(struct store *store, const struct store_query *sums,
				const struct event *event, bool has_samples,
				struct running_time *ret)
{
	CLEANUP(vec_free) struct string_vec labels = {0};
	VEC_PUSH(&labels, LABEL_HOST);
	VEC_PUSH(&labels, LABEL_PID);
	VEC_FOREACH(key, &sums->labels)
		if (!label_varies_within_a_process(*key))
			VEC_PUSH(&labels, *key);
	CLEANUP(vec_free) struct string_vec where = {0};
	VEC_APPEND(&where, sums->where.items, sums->where.count);
	keep_conditions(&where, label_varies_within_a_process);
	struct store_query spans = *sums;
	spans.spans = spans.without_stacks = true;
	spans.labels = labels;
	spans.where = where;
	// A level, or an event that covers all of a thread's time, has samples wherever it was
	// recorded. Other events have none while a process is idle, so a sample of any event shows
	// that the process ran, provided that its window recorded the wanted event.
	bool is_continuous = event_has(event, TRAIT_ALL_TIME) || event_is_level(event);
	spans.event = is_continuous ? event->name : NULL;
	spans.recorded_event = is_continuous ? NULL : event->name;
	struct error *err = store_query(store, &spans, &ret->spans);
	// Spans have no contexts, so a condition on the logging context selects samples but no
	// span. The query is then repeated without such conditions.
	keep_conditions(&spans.where, label_may_be_context);
	if (!err && has_samples && spans.where.count < where.count &&
	    !has_spans_of_labels(ret->spans)) {
		profile_destroy(TAKE(ret->spans));
		err = store_query(store, &spans, &ret->spans);
	}
	if (err)
		return err;
	list_windows(ret);
	running_time_group(ret, NULL, NULL);
	return NULL;
}

static void forget_subjects(struct running_time *time)
{
	MAP_FOREACH(entry, &time->subjects) {
		struct subject *subject = entry->value.pointer;
		VEC_FREE(&subject->intervals);
		free(subject);
	}
	map_clear(&time->subjects);
}

void running_time_clear(struct running_time *time)
{
	forget_subjects(time);
	VEC_FREE(&time->windows);
	VEC_FREE(&time->recorded);
	profile_destroy(time->spans);
}

// Returns the string id of a value. NULL gives 0, and an unknown value gives an id that no subject
// has.
static uint32_t find_value(const struct running_time *time, const char *value)
{
	uint32_t id = 0;
	return !value || !time->spans ||
			       intern_find(&time->spans->strings, value, strlen(value), &id)
		       ? id
		       : UINT32_MAX;
}

static uint64_t subject_id(const struct running_time *time, const char *value,
			   const char *second_value)
{
	return (uint64_t)find_value(time, time->keys[0] ? value : NULL) << 32 |
	       find_value(time, time->keys[1] ? second_value : NULL);
}

static uint64_t total_length(const struct interval_vec *intervals)
{
	uint64_t sum_ns = 0;
	VEC_FOREACH(interval, intervals)
		sum_ns += interval->end_ns - interval->start_ns;
	return sum_ns;
}

// The pieces are all those of one subject on one host.
static void add_host(struct running_time *time, const struct piece *pieces, size_t count)
{
	CLEANUP(vec_free) struct interval_vec intervals = {0};
	for (size_t i = 0; i < count; i++)
		VEC_PUSH(&intervals, pieces[i].interval);
	unite(&intervals);
	union map_value *known = map_insert(&time->subjects, pieces->subject);
	struct subject *subject = known->pointer = known->pointer ?: xcalloc(1, sizeof(*subject));
	uint64_t length_ns = total_length(&intervals);
	subject->on_hosts_ns += length_ns;
	subject->longest_on_a_host_ns = MAX(subject->longest_on_a_host_ns, length_ns);
	VEC_APPEND(&subject->intervals, intervals.items, intervals.count);
}

// The spans lack the keys of contexts, which also vary within a process.
static bool tells_spans_apart(const struct profile *spans, const char *key)
{
	return key && !label_varies_within_a_process(key) &&
	       intern_find(&spans->strings, key, strlen(key), &(uint32_t){0});
}

void running_time_group(struct running_time *time, const char *key, const char *second_key)
{
	const struct profile *spans = time->spans;
	if (!spans)
		return;
	forget_subjects(time);
	time->keys[0] = tells_spans_apart(spans, key) ? key : NULL;
	time->keys[1] = tells_spans_apart(spans, second_key) ? second_key : NULL;
	const struct event *kind = profile_find_event(spans, SPANS_OF_LABELS);
	CLEANUP(vec_free) VEC(struct piece) pieces = {0};
	VEC_FOREACH(span, &spans->samples)
		if (is_span_of(spans, span, kind))
			VEC_PUSH(&pieces,
				 {subject_id(time, profile_label(spans, span->labels, key ?: ""),
					     profile_label(spans, span->labels, second_key ?: "")),
				  find_value(time, profile_label(spans, span->labels, LABEL_HOST)),
				  on_recorded_scale(time, interval_of(span))});
	VEC_SORT(&pieces, compare_pieces);
	for (size_t first = 0, end = 0; first < pieces.count; first = end) {
		while (end < pieces.count &&
		       !compare_pieces(&pieces.items[first], &pieces.items[end]))
			end++;
		add_host(time, &pieces.items[first], end - first);
	}
	MAP_FOREACH(entry, &time->subjects) {
		struct subject *subject = entry->value.pointer;
		unite(&subject->intervals);
		subject->total_ns = total_length(&subject->intervals);
	}
}

uint64_t running_time_of(const struct running_time *time, const char *value,
			 const char *second_value)
{
	const struct subject *subject =
		map_get(&time->subjects, subject_id(time, value, second_value));
	if (!subject)
		return 0;
	// Hosts start their windows at different moments, so the windows of all hosts together
	// cover more than the range, although no single host's windows do.
	return MIN(subject->total_ns,
		   MAX(time->range_ns ?: UINT64_MAX, subject->longest_on_a_host_ns));
}

uint64_t running_time_on_hosts(const struct running_time *time, const char *value)
{
	const struct subject *subject = map_get(&time->subjects, subject_id(time, value, NULL));
	return subject ? subject->on_hosts_ns : 0;
}

static uint64_t overlap(const struct interval_vec *intervals, struct interval with)
{
	uint64_t sum_ns = 0;
	for (size_t i = VEC_COUNT_UP_TO(intervals, end_ns, with.start_ns);
	     i < intervals->count && intervals->items[i].start_ns < with.end_ns; i++)
		sum_ns += MIN(intervals->items[i].end_ns, with.end_ns) -
			  MAX(intervals->items[i].start_ns, with.start_ns);
	return sum_ns;
}

void running_time_by_bucket(const struct running_time *time, const char *value, uint64_t start_ns,
			    uint64_t step_ns, size_t buckets, uint64_t *ret_ns)
{
	const struct subject *subject = map_get(&time->subjects, subject_id(time, value, NULL));
	const struct interval *next = time->windows.items, *end = next + time->windows.count;
	while (subject && next < end) {
		struct interval hull = *next;
		size_t bucket = (hull.start_ns - start_ns) / step_ns;
		for (; next < end && (next->start_ns - start_ns) / step_ns == bucket; next++)
			hull.end_ns = MAX(hull.end_ns, next->end_ns);
		// As with a range, the windows of many hosts together cover more than their bucket.
		uint64_t most_ns =
			next < end ? MAX(step_ns, next->start_ns - hull.start_ns) : UINT64_MAX;
		if (bucket < buckets)
			ret_ns[bucket] =
				MIN(overlap(&subject->intervals, on_recorded_scale(time, hull)),
				    most_ns);
	}
}
