#include "push/split.h"

#include "base/hash.h"
#include "profile/model/copy.h"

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

static bool try_part(const struct splitter *splitter, const struct entry *entries, size_t count)
{
	const struct window *window = splitter->window;
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = window->profile->start_ns;
	profile->end_ns = window->profile->end_ns;
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = window->profile};
	for (size_t i = 0; i < count; i++)
		copier_sample(&copier, entries[i].sample);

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
