#include "store/details.h"

#include "base/text.h"
#include "store/backend.h"
#include "store/kept_requests.h"

#define KEY_WARNING "only the few requests that were kept whole have the label "

const char *const detail_names[DETAIL_COUNT] = {
	[DETAIL_CONTEXTS] = "contexts",	  [DETAIL_REQUESTS] = "requests",
	[DETAIL_ENDPOINTS] = "endpoints", [DETAIL_WAITS] = "waits",
	[DETAIL_PAUSES] = "pauses",
};

static const char *const labels_of_a_process[] = {
	LABEL_HOST, LABEL_SERVICE, LABEL_PROCESS, LABEL_PID, LABEL_CONTAINER, LABEL_POD, NULL};
static const char *const labels_of_a_sample[] = {LABEL_STATE,  LABEL_IDLE,	LABEL_POOL,
						 LABEL_THREAD, LABEL_TID,	LABEL_PEER,
						 LABEL_HOLDER, LABEL_CPU_QUOTA, LABEL_VIRTUAL,
						 LABEL_PINNED, LABEL_UNMOUNTED, LABEL_MEMORY_KIND,
						 NULL};
static const char *const ids[] = {LABEL_REQUEST, LABEL_TRACE_ID, LABEL_SPAN_ID, NULL};

bool label_may_be_context(const char *key)
{
	return !text_matches_any(key, labels_of_a_process) &&
	       !text_matches_any(key, labels_of_a_sample) && !text_equals(key, LABEL_ENDPOINT);
}

bool label_is_id(const char *key)
{
	return text_matches_any(key, ids);
}

bool label_varies_within_a_process(const char *key)
{
	return text_matches_any(key, labels_of_a_sample) || text_equals(key, LABEL_ENDPOINT) ||
	       label_is_id(key);
}

bool detail_has_label(enum detail kind, const char *key)
{
	if (kind == DETAIL_CONTEXTS || kind == DETAIL_WAITS)
		return true;
	return !text_matches_any(key, labels_of_a_sample) &&
	       (kind != DETAIL_PAUSES || !text_equals(key, LABEL_ENDPOINT));
}

struct error *details_init(struct details *details, const struct store_query *query,
			   struct profile *result)
{
	*details = (struct details){query, result, .needed = query->spans ? 0 : query->details};
	bool names_contexts = false;
	VEC_FOREACH(key, &query->labels)
		names_contexts |= label_may_be_context(*key);
	VEC_FOREACH(text, &query->where) {
		struct where *where;
		struct error *err = where_parse(*text, &where);
		if (err)
			return err;
		VEC_PUSH(&details->conditions, where);
		names_contexts |= label_may_be_context(where->key);
	}
	details->needed |= names_contexts << DETAIL_CONTEXTS;
	// Such a result does not merge samples, so no sample could be subtracted from a sum.
	if (result->resolution_ns == RESOLUTION_EXACT)
		details->needed &= ~(1U << DETAIL_CONTEXTS);
	return NULL;
}

void details_clear(struct details *details)
{
	VEC_FOREACH(where, &details->conditions)
		where_destroy(*where);
	VEC_FREE(&details->conditions);
}

static bool is_asked_for(const struct details *details, enum detail kind)
{
	return details->query->details & 1U << kind;
}

static const char *find_label(const struct label_texts *labels, const char *key)
{
	for (size_t i = 0; labels && i < labels->count; i++)
		if (text_equals(labels->items[i].key, key))
			return labels->items[i].value;
	return NULL;
}

bool details_select(const struct details *details, enum detail kind,
		    const struct label_texts *labels, const struct label_texts *context)
{
	VEC_FOREACH(where, &details->conditions) {
		const char *key = (*where)->key;
		if (!where_matches(*where, find_label(labels, key) ?: find_label(context, key)) &&
		    detail_has_label(kind, key))
			return false;
	}
	return true;
}

// Unlike profile_set_label, this leaves no partial sets in the result.
static uint32_t add_labels(struct profile *result, const struct label_texts *labels,
			   const struct store_query *filter)
{
	CLEANUP(vec_free) VEC(struct label) set = {0};
	VEC_FOREACH(text, labels) {
		if (!*text->value || find_label(labels, text->key) != text->value ||
		    (filter && !store_query_keeps_label(filter, text->key)))
			continue;
		struct label label = {.key = profile_add_string(result, text->key)};
		label.value = profile_add_string(result, text->value);
		VEC_PUSH(&set, label);
	}
	return profile_add_labels(result, set.items, set.count);
}

uint32_t details_kept_labels(const struct details *details, const struct label_texts *labels)
{
	return add_labels(details->result, labels, details->query);
}

uint32_t details_all_labels(const struct details *details, const struct label_texts *labels)
{
	return add_labels(details->result, labels, NULL);
}

// Finds the next label of the context, after `after`, that the query groups by, or NULL.
static const struct property *find_named(const struct details *details,
					 const struct label_texts *context,
					 const struct property *after)
{
	for (size_t i = after ? after - context->items + 1 : 0; i < context->count; i++)
		VEC_FOREACH(key, &details->query->labels)
			if (text_equals(*key, context->items[i].key))
				return &context->items[i];
	return NULL;
}

bool details_context_matters(const struct details *details, const struct label_texts *labels,
			     const struct label_texts *context)
{
	bool is_in_sums = details_select(details, DETAIL_CONTEXTS, labels, NULL);
	if (!details_select(details, DETAIL_CONTEXTS, labels, context))
		return is_in_sums;
	return !is_in_sums || is_asked_for(details, DETAIL_CONTEXTS) ||
	       find_named(details, context, NULL);
}

static void warn_of_key(const struct details *details, const char *key)
{
	profile_warn(details->result, KEY_WARNING "'%s'; in all other samples it counts as empty",
		     key);
}

bool details_is_warning(const char *text)
{
	return text_starts_with(text, KEY_WARNING);
}

// A query for one id needs no warning, because it gets every sample that has the id.
static void warn_of_conditions(const struct details *details, const struct label_texts *context)
{
	VEC_FOREACH(where, &details->conditions)
		if (find_label(context, (*where)->key) &&
		    ((*where)->op != WHERE_EQUAL || !label_is_id((*where)->key)))
			warn_of_key(details, (*where)->key);
}

void details_move_sample(struct details *details, struct sample sample,
			 const struct label_texts *labels, const struct label_texts *context)
{
	struct profile *result = details->result;
	if (result->warnings.count < MAX_RESULT_WARNINGS)
		warn_of_conditions(details, context);
	sample.labels = details_kept_labels(details, labels);
	if (details_select(details, DETAIL_CONTEXTS, labels, NULL)) {
		struct sample opposite = sample;
		opposite.count = -sample.count;
		opposite.weight = -sample.weight;
		profile_add_sample(result, opposite);
		details->has_moved_samples = true;
	}
	if (!details_select(details, DETAIL_CONTEXTS, labels, context))
		return;
	bool is_whole = is_asked_for(details, DETAIL_CONTEXTS);
	if (is_whole)
		sample.context = details_all_labels(details, context);
	for (const struct property *named = NULL; (named = find_named(details, context, named));) {
		warn_of_key(details, named->key);
		if (!is_whole)
			sample.labels =
				profile_set_label(result, sample.labels, named->key, named->value);
	}
	profile_add_sample(result, sample);
}

void details_add_pause(const struct details *details, const struct pause *pause)
{
	if (details->result->pauses.count == PAUSE_LIMIT)
		profile_keep_longest_pauses(details->result, PAUSE_LIMIT / 2);
	profile_add_pause(details->result, pause);
}

// A sum is below zero only if the store has lost rows of it.
static void drop_empty_samples(struct profile *result)
{
	CLEANUP(vec_free) __typeof__(result->samples) samples = result->samples;
	result->samples = (__typeof__(samples)){0};
	sample_index_clear(&result->sample_index);
	VEC_FOREACH(sample, &samples)
		if ((sample->count || sample->weight) && sample->count <= INT64_MAX)
			profile_add_sample(result, *sample);
}

struct error *details_finish(struct details *details)
{
	if (details->has_moved_samples)
		drop_empty_samples(details->result);
	struct error *err = NULL;
	VEC_FOREACH(where, &details->conditions)
		err = err ?: where_check(*where);
	return err;
}
