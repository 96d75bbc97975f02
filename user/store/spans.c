#include "store/spans.h"

#define KEY_OF_WINDOWS UINT64_MAX

static struct sample *find_latest(const struct spans *spans, struct profile *result, uint64_t key)
{
	const union map_value *latest = map_find(&spans->latest, key);
	return latest ? &result->samples.items[latest->number] : NULL;
}

static bool touches(const struct sample *span, uint64_t start_ns, uint64_t end_ns)
{
	return start_ns <= span->time_ns + span->weight && end_ns >= span->time_ns;
}

static void widen(struct sample *span, uint64_t start_ns, uint64_t end_ns)
{
	end_ns = MAX(end_ns, span->time_ns + span->weight);
	span->time_ns = MIN(span->time_ns, start_ns);
	span->weight = end_ns - span->time_ns;
}

static void start_span(struct spans *spans, struct profile *result, uint64_t key, uint64_t start_ns,
		       uint64_t end_ns)
{
	bool of_windows = key == KEY_OF_WINDOWS;
	struct event event = {of_windows ? SPANS_OF_WINDOWS : SPANS_OF_LABELS, UNIT_NANOSECONDS,
			      .weighted = true};
	map_insert(&spans->latest, key)->number = result->samples.count;
	profile_add_sample(result, (struct sample){start_ns, 1, end_ns - start_ns,
						   profile_add_event(result, &event),
						   .labels = of_windows ? 0 : key});
}

void spans_add_labels(struct spans *spans, struct profile *result, uint32_t labels,
		      uint64_t start_ns, uint64_t end_ns)
{
	if (end_ns <= start_ns)
		return;
	struct sample *span = find_latest(spans, result, labels);
	if (span && (touches(span, start_ns, end_ns) || profile_label(result, labels, LABEL_PID)))
		widen(span, start_ns, end_ns);
	else
		start_span(spans, result, labels, start_ns, end_ns);
}

void spans_add_window(struct spans *spans, struct profile *result, uint64_t resolution_ns,
		      uint64_t start_ns, uint64_t end_ns)
{
	if (end_ns <= start_ns)
		return;
	struct sample *span = find_latest(spans, result, KEY_OF_WINDOWS);
	if (span && touches(span, start_ns, end_ns) &&
	    (!resolution_ns || span->time_ns / resolution_ns == start_ns / resolution_ns))
		widen(span, start_ns, end_ns);
	else
		start_span(spans, result, KEY_OF_WINDOWS, start_ns, end_ns);
}

void spans_clear(struct spans *spans)
{
	map_clear(&spans->latest);
}
