#include "profile/view/unknown_label.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/view/where.h"

#define MAX_LISTED_KEYS 40

static void collect_keys(const struct profile *profile, struct intern *keys)
{
	CLEANUP(free) bool *used = xcalloc(intern_count(&profile->label_sets), sizeof(*used));
	VEC_FOREACH(sample, &profile->samples)
		used[sample->labels] = used[sample->context] = true;
	for (uint32_t id = 0; id < intern_count(&profile->label_sets); id++) {
		if (!used[id])
			continue;
		struct labels labels = profile_labels(profile, id);
		for (size_t i = 0; i < labels.count; i++) {
			const char *key = profile_string(profile, labels.items[i].key);
			intern_string(keys, key);
			// Views derive a missing pool from the thread's name.
			if (text_equals(key, LABEL_THREAD))
				intern_string(keys, LABEL_POOL);
		}
	}
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static char *list_keys(const struct intern *keys)
{
	CLEANUP(vec_free) struct string_vec sorted = {0};
	for (uint32_t id = 0; id < intern_count(keys); id++)
		VEC_PUSH(&sorted, intern_data(keys, id));
	VEC_SORT(&sorted, compare_keys);
	char *list = text_join(sorted.items, MIN(sorted.count, MAX_LISTED_KEYS), ", ");
	if (sorted.count <= MAX_LISTED_KEYS)
		return list;
	CLEANUP(free) char *first = list;
	return xasprintf("%s and %zu more", first, sorted.count - MAX_LISTED_KEYS);
}

static struct error *check_key(const struct intern *keys, const char *key)
{
	// Only idle samples have the label `idle`, so its absence is not a mistake.
	if (text_equals(key, LABEL_IDLE) || intern_find(keys, key, strlen(key), &(uint32_t){0}))
		return NULL;
	struct error *err = error_create("no sample has the label '%s'", key);
	if (!intern_count(keys))
		return error_hint(err, "these samples have no labels at all");
	CLEANUP(free) char *list = list_keys(keys);
	return error_hint(err, "the labels are: %s", list);
}

struct error *unknown_label_explain(const struct profile *profile,
				    const struct string_vec *conditions, const char *by)
{
	if (!profile->samples.count || (!conditions->count && !by))
		return NULL;
	CLEANUP(intern_clear) struct intern keys = {0};
	collect_keys(profile, &keys);
	struct error *err = by ? check_key(&keys, by) : NULL;
	for (size_t i = 0; !err && i < conditions->count; i++) {
		CLEANUP(where_destroy) struct where *where = NULL;
		err = where_parse(conditions->items[i], &where) ?: check_key(&keys, where->key);
	}
	return err;
}
