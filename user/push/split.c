#include "push/split.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "profile/model/copy.h"
#include "profile/model/span_ids.h"

enum {
	MAX_SAMPLES = 16000,
	// Pyroscope allows a profile 4 MiB, but never accepts more than its rate limit's burst of 2
	// MiB.
	MAX_BYTES = 3 << 19,
	MAX_DEPTH = 1000,
	MAX_LABEL_NAME_BYTES = 1024,
	MAX_LABEL_VALUE_BYTES = 2048,
};

struct entry {
	const char *service;
	uint32_t owner; // the same for samples that agree in the labels of a part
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
		       ?: COMPARE(a->owner, b->owner) ?: COMPARE(a->sample->event, b->sample->event);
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

// Cuts the text between two characters. The profile owns the result.
static const char *keep_start(struct profile *profile, const char *text, size_t max_length)
{
	size_t length = strnlen(text, max_length);
	while ((text[length] & 0xc0) == 0x80)
		length--;
	return profile_string(profile, profile_add_bytes(profile, text, length));
}

// Each distinct set of labels is a series, and a tenant has 5,000.
static bool is_left_out(const struct split_rules *rules, const char *key)
{
	static const char *const always[] = {LABEL_PID,	    LABEL_TID,	    LABEL_THREAD,
					     LABEL_SERVICE, "service_name", "service.name",
					     NULL};
	for (size_t i = 0; i < MAX_PART_LABELS && rules->part_labels[i]; i++)
		if (text_equals(key, rules->part_labels[i]))
			return true;
	return text_matches_any(key, always);
}

static uint32_t fit_labels(const struct split_rules *rules, const struct copier *copier,
			   uint32_t id)
{
	struct labels labels = profile_labels(copier->from, id);
	uint32_t fitted = 0;
	for (size_t i = 0, kept = 0; i < labels.count && kept < rules->max_sample_labels; i++) {
		const char *own_key = profile_string(copier->from, labels.items[i].key);
		CLEANUP(free) char *key = (rules->spell_key ?: xstrdup)(own_key);
		if (is_left_out(rules, key))
			continue;
		const char *value = profile_string(copier->from, labels.items[i].value);
		fitted = profile_set_label(copier->to, fitted,
					   keep_start(copier->to, key, MAX_LABEL_NAME_BYTES),
					   keep_start(copier->to, value, MAX_LABEL_VALUE_BYTES));
		kept++;
	}
	return fitted;
}

// Pyroscope would silently cut off the leaf's end of a deeper stack, so the root's end is cut here.
static uint32_t fit_stack(struct copier *copier, uint32_t id)
{
	struct stack stack = profile_stack(copier->from, id);
	if (stack.depth <= MAX_DEPTH)
		return copier_stack(copier, id);
	uint32_t frames[MAX_DEPTH] = {profile_add_marker(copier->to, MARKER_TRUNCATED)};
	for (size_t i = 1; i < MAX_DEPTH; i++)
		frames[i] = copier_frame(copier, stack.frames[stack.depth - MAX_DEPTH + i]);
	return profile_add_stack(copier->to, frames, MAX_DEPTH);
}

static bool try_part(const struct splitter *splitter, const struct entry *entries, size_t count)
{
	const struct window *window = splitter->window;
	const struct split_rules *rules = splitter->rules;
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = window->profile->start_ns;
	profile->end_ns = window->profile->end_ns;
	CLEANUP(copier_clear) struct copier copier = {.to = profile, .from = window->profile};
	for (size_t i = 0; i < count; i++) {
		struct sample sample = *entries[i].sample;
		sample.event =
			profile_add_event(profile, &window->profile->events.items[sample.event]);
		sample.stack = fit_stack(&copier, sample.stack);
		sample.labels = fit_labels(rules, &copier, sample.labels);
		sample.context = copy_span(&copier, sample.context);
		profile_add_sample(profile, sample);
	}

	uint64_t place[] = {window->id.sequence, splitter->out->count};
	struct part part = {profile, keep_start(profile, entries->service, MAX_LABEL_VALUE_BYTES)};
	for (size_t i = 0; i < MAX_PART_LABELS && rules->part_labels[i]; i++) {
		const char *value = profile_label(window->profile, entries->sample->labels,
						  rules->part_labels[i]);
		part.values[i] = keep_start(profile, value ?: "", MAX_LABEL_VALUE_BYTES);
	}
	part.id[0] = hash_stable(place, sizeof(place), window->id.origin);
	part.id[1] = hash_stable(place, sizeof(place), part.id[0]);
	struct byte_vec body = {0};
	bool fits = rules->encode(&part, &body) <= MAX_BYTES || count == 1;
	if (fits)
		VEC_PUSH(splitter->out, {body, entries->service});
	else
		VEC_FREE(&body);
	return fits;
}

static void add_parts(const struct splitter *splitter, const struct entry *entries, size_t count)
{
	if (count <= MAX_SAMPLES && try_part(splitter, entries, count))
		return;
	add_parts(splitter, entries, count / 2);
	add_parts(splitter, entries + count / 2, count - count / 2);
}

static uint32_t find_owner(const struct split_rules *rules, const struct profile *profile,
			   uint32_t labels, struct intern *owners)
{
	const char *values[MAX_PART_LABELS] = {0}; // equal strings of a profile have one address
	for (size_t i = 0; i < MAX_PART_LABELS && rules->part_labels[i]; i++)
		values[i] = profile_label(profile, labels, rules->part_labels[i]);
	return intern_add(owners, values, sizeof(values));
}

void split_window(const struct window *window, const struct split_rules *rules, struct bodies *out)
{
	const struct profile *profile = window->profile;
	CLEANUP(vec_free) VEC(struct entry) entries = {0};
	CLEANUP(intern_clear) struct intern owners = {0};
	VEC_FOREACH(sample, &profile->samples)
		VEC_PUSH(&entries, {profile_label(profile, sample->labels, LABEL_SERVICE)
					    ?: "unknown_service",
				    find_owner(rules, profile, sample->labels, &owners), sample});
	VEC_SORT(&entries, compare_entries);

	struct splitter splitter = {window, rules, out};
	for (size_t first = 0, end = 0; first < entries.count; first = end) {
		while (end < entries.count &&
		       compare_parts(&entries.items[first], &entries.items[end]) == 0)
			end++;
		add_parts(&splitter, &entries.items[first], end - first);
	}
}
