#include "profile/view/ttsp.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "base/map.h"
#include "profile/model/pause.h"
#include "profile/model/window.h"

#include <string.h>

struct reach {
	uint64_t process; // a hash of its host and its pid
	uint64_t start_ns, end_ns;
};

struct ttsp {
	const struct profile *profile;
	VEC(struct reach) reaches; // by process, and then by time
	struct map processes;	   // by label set
};

static uint64_t process_of(struct ttsp *ttsp, uint32_t labels)
{
	union map_value *known = map_insert(&ttsp->processes, labels);
	if (!known->number) {
		const char *host = profile_label(ttsp->profile, labels, LABEL_HOST) ?: "";
		const char *pid = profile_label(ttsp->profile, labels, LABEL_PID) ?: "";
		known->number = hash_seeded(pid, strlen(pid), hash_bytes(host, strlen(host))) | 1;
	}
	return known->number;
}

static int compare_reaches(const void *a, const void *b)
{
	const struct reach *first = a, *second = b;
	return COMPARE(first->process, second->process) ?: COMPARE(first->end_ns, second->end_ns);
}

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
			"record with --ttsp; the text report names each safepoint's late thread "
			"without it");
	struct ttsp *ttsp = xcalloc(1, sizeof(*ttsp));
	ttsp->profile = profile;
	VEC_FOREACH(pause, &profile->pauses)
		VEC_PUSH(&ttsp->reaches, {process_of(ttsp, pause->labels), pause->start_ns,
					  pause->start_ns + pause->reach_ns});
	VEC_SORT(&ttsp->reaches, compare_reaches);
	*ret = ttsp;
	return NULL;
}

void ttsp_destroy(struct ttsp *ttsp)
{
	if (!ttsp)
		return;
	VEC_FREE(&ttsp->reaches);
	map_clear(&ttsp->processes);
	free(ttsp);
}

// The index of the first one that ends after this time, or that belongs to a later process.
static size_t find_first(const struct ttsp *ttsp, uint64_t process, uint64_t time_ns)
{
	size_t low = 0, high = ttsp->reaches.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct reach wanted = {process, .end_ns = time_ns};
		if (compare_reaches(&ttsp->reaches.items[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool ttsp_keeps(struct ttsp *ttsp, struct sample *sample)
{
	bool is_wait = event_holds_waits(&ttsp->profile->events.items[sample->event]);
	uint64_t process = process_of(ttsp, sample->labels), start_ns = sample->time_ns;
	uint64_t end_ns = start_ns + MIN(is_wait ? sample->weight : 1, UINT64_MAX - start_ns);
	uint64_t kept_ns = 0;
	for (size_t i = find_first(ttsp, process, start_ns); i < ttsp->reaches.count; i++) {
		const struct reach *reach = &ttsp->reaches.items[i];
		if (reach->process != process || reach->start_ns >= end_ns)
			break;
		uint64_t from_ns = MAX(start_ns, reach->start_ns);
		sample->time_ns = kept_ns ? sample->time_ns : from_ns;
		kept_ns += MIN(end_ns, reach->end_ns) - from_ns;
	}
	if (is_wait)
		sample->weight = kept_ns;
	return kept_ns;
}
