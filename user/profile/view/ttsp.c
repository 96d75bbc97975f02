#include "profile/view/ttsp.h"

#include "base/alloc.h"
#include "profile/model/pause_index.h"

struct ttsp {
	struct pause_index pauses;
};

struct error *ttsp_create(const struct profile *profile, struct ttsp **ret)
{
	if (profile->samples.count && !profile->pauses.count)
		return error_hint(
			error_create("--ttsp needs safepoints, and this profile has none"),
			"record a JVM with --ttsp or -e wall, for long enough to see one");
	if (profile->samples.count && profile->resolution_ns != RESOLUTION_EXACT)
		return error_hint(
			error_create("--ttsp needs the exact time of each sample, which this "
				     "profile does not keep"),
			"record with --ttsp; even without --ttsp, the text report names the last "
			"thread to stop for a slow safepoint");
	struct ttsp *ttsp = xcalloc(1, sizeof(*ttsp));
	ttsp->pauses = pause_index_make(profile);
	*ret = ttsp;
	return NULL;
}

void ttsp_destroy(struct ttsp *ttsp)
{
	if (!ttsp)
		return;
	pause_index_clear(&ttsp->pauses);
	free(ttsp);
}

bool ttsp_keeps(struct ttsp *ttsp, struct sample *sample)
{
	bool is_wait = event_holds_waits(&ttsp->pauses.profile->events.items[sample->event]);
	uint64_t start_ns = sample->time_ns;
	uint64_t end_ns = start_ns + MIN(is_wait ? sample->weight : 1, UINT64_MAX - start_ns);
	uint64_t kept_ns = 0;
	struct pause_range pauses =
		pause_index_find(&ttsp->pauses, sample->labels, start_ns, end_ns);
	VEC_FOREACH(found, &pauses) {
		uint64_t from_ns = MAX(start_ns, found->pause->start_ns);
		uint64_t to_ns = MIN(end_ns, found->pause->start_ns + found->pause->reach_ns);
		if (from_ns >= to_ns)
			continue;
		sample->time_ns = kept_ns ? sample->time_ns : from_ns;
		kept_ns += to_ns - from_ns;
	}
	if (is_wait)
		sample->weight = kept_ns;
	return kept_ns;
}
