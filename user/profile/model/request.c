#include "profile/model/request.h"

#include "base/text.h"
#include "profile/model/distribution.h"

#include <inttypes.h>
#include <stdio.h>

struct request_id request_id_format(uint64_t number)
{
	struct request_id id;
	snprintf(id.text, sizeof(id.text), "%016" PRIx64, number);
	return id;
}

static uint32_t without_thread(struct profile *profile, uint32_t labels)
{
	static const char *const of_thread[] = {LABEL_THREAD, LABEL_TID, LABEL_POOL, LABEL_STATE,
						NULL};
	struct labels all = profile_labels(profile, labels);
	CLEANUP(vec_free) VEC(struct label) kept = {0};
	for (size_t i = 0; i < all.count; i++)
		if (!text_matches_any(profile_string(profile, all.items[i].key), of_thread))
			VEC_PUSH(&kept, all.items[i]);
	return profile_add_labels(profile, kept.items, kept.count);
}

void profile_count_request(struct profile *profile, const struct request *request)
{
	profile_add_duration(profile, DISTRIBUTION_REQUESTS, 0,
			     without_thread(profile, request->labels), request->start_ns,
			     request->duration_ns, 1);
}

void profile_add_request(struct profile *profile, const struct request *request)
{
	if (profile->requests.count < REQUEST_LIMIT)
		VEC_PUSH(&profile->requests, *request);
	else
		profile_add_loss(profile, LOSS_REQUESTS, 1);
}

// Returns the string id of the context's LABEL_REQUEST, or 0.
static uint32_t id_in(const struct request_index *index, uint32_t context)
{
	struct labels set = profile_labels(index->profile, context);
	for (size_t i = 0; i < set.count; i++)
		if (set.items[i].key == index->key)
			return set.items[i].value;
	return 0;
}

static void build_index(struct request_index *index)
{
	const struct profile *profile = index->profile;
	index->built = true;
	if (!intern_find(&profile->strings, LABEL_REQUEST, strlen(LABEL_REQUEST), &index->key))
		return;
	for (size_t row = 0; row < profile->requests.count; row++) {
		uint32_t id = id_in(index, profile->requests.items[row].context);
		if (!id)
			continue;
		union map_value *known = map_insert(&index->rows, id);
		if (!known->number)
			known->number = row + 1;
	}
}

const struct request *request_index_find(struct request_index *index, uint32_t context)
{
	if (!context)
		return NULL;
	if (!index->built)
		build_index(index);
	uint32_t id = index->key ? id_in(index, context) : 0;
	const union map_value *row = id ? map_find(&index->rows, id) : NULL;
	return row ? &index->profile->requests.items[row->number - 1] : NULL;
}

void request_index_clear(struct request_index *index)
{
	map_clear(&index->rows);
	index->built = false;
}
