#include "query/regression/deploys.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/text.h"

// Agents push at different moments, and a quiet process has no sample in some minutes.
#define STILL_RUNS_NS (3 * DEPLOY_MINUTE_NS)

// One version of one service in one minute. Equal strings have equal addresses.
struct sighting {
	const char *service, *namespace, *version;
	uint64_t time_ns, weight;
};

struct version_history {
	struct profile *sums;
	uint64_t from_ns;
	VEC(struct sighting) sightings; // by service, namespace and time
};

static int compare_services(const struct sighting *a, const struct sighting *b)
{
	return strcmp(a->service, b->service) ?: strcmp(a->namespace, b->namespace);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;
	return compare_services(a, b)
		       ?: COMPARE(a->time_ns, b->time_ns) ?: strcmp(a->version, b->version);
}

struct error *version_history_read(struct store *store, const struct store_query *range,
				   struct version_history **ret)
{
	const char *labels[] = {LABEL_SERVICE, LABEL_NAMESPACE, LABEL_VERSION};
	const char *where[] = {LABEL_VERSION "!="};
	struct store_query query = *range;
	query.event = "cpu";
	query.where = (struct string_vec){where, ARRAY_SIZE(where)};
	query.labels = (struct string_vec){labels, ARRAY_SIZE(labels)};
	query.resolution_ns = DEPLOY_MINUTE_NS;
	query.without_stacks = true;
	struct profile *sums;
	struct error *err = store_query(store, &query, &sums);
	if (err)
		return err;
	struct version_history *history = *ret = xcalloc(1, sizeof(*history));
	history->sums = sums;
	history->from_ns = range->from_ns;
	VEC_FOREACH(sample, &sums->samples)
		VEC_PUSH(&history->sightings,
			 {profile_label(sums, sample->labels, LABEL_SERVICE) ?: "",
			  profile_label(sums, sample->labels, LABEL_NAMESPACE) ?: "",
			  profile_label(sums, sample->labels, LABEL_VERSION) ?: "", sample->time_ns,
			  sample->weight});
	VEC_SORT(&history->sightings, compare_sightings);
	return NULL;
}

void version_history_destroy(struct version_history *history)
{
	if (!history)
		return;
	profile_destroy(history->sums);
	VEC_FREE(&history->sightings);
	free(history);
}

bool version_history_is_empty(const struct version_history *history)
{
	return !history->sightings.count;
}

// Finds the latest sighting of a version that had been absent for DEPLOY_BASELINE_NS.
static const struct sighting *find_arrival(const struct sighting *first, const struct sighting *end)
{
	CLEANUP(map_clear) struct map last_seen_ns = {0};
	const struct sighting *arrival = first;
	for (const struct sighting *at = first; at < end; at++) {
		union map_value *last = map_insert(&last_seen_ns, (uintptr_t)at->version);
		if (at->time_ns - last->number > DEPLOY_BASELINE_NS)
			arrival = at;
		last->number = at->time_ns;
	}
	return arrival;
}

// The version that used the most CPU in the baseline, or NULL.
static const char *find_predecessor(const struct sighting *first, const struct sighting *arrival)
{
	CLEANUP(map_clear) struct map weights = {0};
	const char *heaviest = NULL;
	uint64_t most = 0;
	for (const struct sighting *at = first; at->time_ns < arrival->time_ns; at++) {
		if (at->time_ns + DEPLOY_BASELINE_NS < arrival->time_ns)
			continue;
		uint64_t weight = map_insert(&weights, (uintptr_t)at->version)->number +=
			at->weight;
		if (weight > most) {
			most = weight;
			heaviest = at->version;
		}
	}
	return heaviest;
}

void version_history_list_deploys(const struct version_history *history, struct deploy_vec *ret)
{
	const struct sighting *all = history->sightings.items;
	for (size_t first = 0, end = 0; first < history->sightings.count; first = end) {
		while (end < history->sightings.count && !compare_services(&all[first], &all[end]))
			end++;
		const struct sighting *arrival = find_arrival(all + first, all + end);
		const char *before = find_predecessor(all + first, arrival);
		if (before && arrival->time_ns >= history->from_ns + DEPLOY_BASELINE_NS)
			VEC_PUSH(ret, {arrival->service, arrival->namespace, before,
				       arrival->version, arrival->time_ns});
	}
}

bool version_history_still_runs(const struct version_history *history, const struct deploy *deploy)
{
	const struct sighting *all = history->sightings.items;
	struct sighting wanted = {deploy->service, deploy->namespace};
	size_t end = 0;
	for (size_t high = history->sightings.count; end < high;) {
		size_t middle = end + (high - end) / 2;
		if (compare_services(&all[middle], &wanted) <= 0)
			end = middle + 1;
		else
			high = middle;
	}
	for (size_t i = end; i-- && !compare_services(&all[i], &wanted) &&
			     all[i].time_ns + STILL_RUNS_NS > all[end - 1].time_ns;)
		if (text_equals(all[i].version, deploy->after))
			return true;
	return false;
}
