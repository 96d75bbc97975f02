#include "push/split.h"

#include "base/hash.h"
#include "profile/model/copy.h"
#include "profile/model/span_ids.h"

#include <string.h>

struct entry {
	const char *service, *host;
	const struct sample *sample;
};

struct splitter {
	const struct window *window;
	const struct split_rules *rules;
	struct bodies *out;
};

static int compare_parts(const struct entry *a, const struct entry *b)
{
	return strcmp(a->service, b->service)
		       ?: strcmp(a->host, b->host) ?: COMPARE(a->sample->event, b->sample->event);
}

static int compare_entries(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;
	return compare_parts(a, b) ?: COMPARE(a->sample, b->sample);
}

// Pyroscope stores the ids of a span with the sample. Any other label with many values would start
// a new series for each, and a tenant has 5,000.
static uint32_t copy_span(const struct copier *copier, uint32_t context)
{
	if (!span_ids_of(copier->from, context, &(struct span_ids){0}))
		return 0;
	uint32_t copy = profile_set_label(copier->to, 0, LABEL_TRACE_ID,
					  profile_label(copier->from, context, LABEL_TRACE_ID));
	return profile_set_label(copier->to, copy, LABEL_SPAN_ID,
				 profile_label(copier->from, context, LABEL_SPAN_ID));
}

static bool try_part(const struct splitter *splitter, const struct entry *entries, size_t count)
{
	const struct window *window = splitter->window;
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = window->profile->start_ns;
	profile->end_ns = window->profile->end_ns;
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = window->profile};
	for (size_t i = 0; i < count; i++) {
		struct sample sample = *entries[i].sample;
		sample.event =
			profile_add_event(profile, &window->profile->events.items[sample.event]);
		sample.stack = copier_stack(&copier, sample.stack);
		sample.labels = copier_labels(&copier, sample.labels);
		sample.context = copy_span(&copier, sample.context);
		profile_add_sample(profile, sample);
	}

	uint64_t place[] = {window->id.sequence, splitter->out->count};
	struct part part = {profile, entries->service, entries->host};
	part.id[0] = hash_seeded(place, sizeof(place), window->id.origin);
	part.id[1] = hash_seeded(place, sizeof(place), part.id[0]);
	struct byte_vec body = {0};
	bool fits =
		splitter->rules->encode(&part, &body) <= splitter->rules->max_bytes || count == 1;
	if (fits)
		VEC_PUSH(splitter->out, body);
	else
		VEC_FREE(&body);
	return fits;
}

static void add_parts(const struct splitter *splitter, const struct entry *entries, size_t count)
{
	if (count <= splitter->rules->max_samples && try_part(splitter, entries, count))
		return;
	add_parts(splitter, entries, count / 2);
	add_parts(splitter, entries + count / 2, count - count / 2);
}

void split_window(const struct window *window, const struct split_rules *rules, struct bodies *out)
{
	const struct profile *profile = window->profile;
	CLEANUP(vec_free) VEC(struct entry) entries = {0};
	VEC_FOREACH(sample, &profile->samples)
		VEC_PUSH(
			&entries,
			{profile_label(profile, sample->labels, LABEL_SERVICE) ?: "unknown_service",
			 profile_label(profile, sample->labels, LABEL_HOST) ?: "", sample});
	VEC_SORT(&entries, compare_entries);

	struct splitter splitter = {window, rules, out};
	for (size_t first = 0, end = 0; first < entries.count; first = end) {
		while (end < entries.count &&
		       compare_parts(&entries.items[first], &entries.items[end]) == 0)
			end++;
		add_parts(&splitter, &entries.items[first], end - first);
	}
}
