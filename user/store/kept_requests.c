#include "store/kept_requests.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "profile/model/copy.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"
#include "profile/model/window.h"

#include <string.h>

enum sort {
	SORT_LONGEST,
	SORT_UNUSUAL,
	SORT_TYPICAL,
	SORT_WITHOUT_ROW,
	SORT_COUNT
};

// A request, or the samples that share an id which no row has.
struct candidate {
	uint64_t id;		    // a hash of its request id, or else of its trace id
	uint64_t process, endpoint; // hashes too; that of the endpoint includes the process
	const struct request *row;  // or NULL
	uint64_t duration_ns;	    // without a row, the time of its samples
	uint64_t median_ns;	    // of its endpoint
	double score;		    // within the sort at hand, where the highest comes first
	size_t turn;		    // 0 if it is not chosen; the lowest are kept
};

DEFINE_VEC(candidates, struct candidate)

static uint64_t hash_label(const struct profile *window, uint32_t labels, const char *key,
			   uint64_t seed)
{
	const char *value = profile_label(window, labels, key) ?: "";
	return hash_seeded(value, strlen(value), seed);
}

static uint64_t process_of(const struct profile *window, uint32_t labels)
{
	return hash_label(window, labels, LABEL_PID, hash_label(window, labels, LABEL_HOST, 0));
}

static uint64_t endpoint_of(const struct profile *window, uint32_t labels)
{
	return hash_label(window, labels, LABEL_ENDPOINT, process_of(window, labels));
}

// The id is 0 for a context that names neither a request nor a trace.
static uint64_t id_of(const struct profile *window, uint32_t context)
{
	const char *id = profile_label(window, context, LABEL_REQUEST)
				 ?: profile_label(window, context, LABEL_TRACE_ID);
	return id ? hash_bytes(id, strlen(id)) | 1 : 0;
}

static void list_rows(const struct profile *window, struct candidates *all, struct map *by_id)
{
	CLEANUP(map_clear) struct map medians = {0};
	VEC_FOREACH(distribution, &window->distributions)
		if (distribution->kind == DISTRIBUTION_REQUESTS)
			map_insert(&medians, endpoint_of(window, distribution->labels))->number =
				histogram_percentile(&distribution->histogram, 50);
	VEC_FOREACH(row, &window->requests) {
		uint64_t endpoint = endpoint_of(window, row->labels);
		uint64_t median_ns = map_insert(&medians, endpoint)->number ?: row->duration_ns;
		VEC_PUSH(all, {id_of(window, row->context), process_of(window, row->labels),
			       endpoint, row, row->duration_ns, MAX(median_ns, 1)});
		map_insert(by_id, all->items[all->count - 1].id)->number = all->count;
	}
}

// Returns whether some sample has a context without an id.
static bool list_candidates(const struct profile *window, struct candidates *all)
{
	CLEANUP(map_clear) struct map by_id = {0}; // the index in `all`, plus 1
	list_rows(window, all, &by_id);
	bool has_others = false;
	VEC_FOREACH(sample, &window->samples) {
		uint64_t id = id_of(window, sample->context);
		has_others |= sample->context && !id;
		if (!id)
			continue;
		uint64_t *known = &map_insert(&by_id, id)->number;
		if (!*known) {
			VEC_PUSH(all, {id, process_of(window, sample->labels)});
			*known = all->count;
		}
		struct candidate *candidate = &all->items[*known - 1];
		// A thread that holds a trace while it has nothing to do is not working on it.
		if (!candidate->row &&
		    window->events.items[sample->event].unit == UNIT_NANOSECONDS &&
		    !profile_label(window, sample->labels, LABEL_IDLE))
			candidate->duration_ns += sample->weight;
	}
	return has_others;
}

static double score(const struct candidate *candidate, enum sort sort, const struct map *chosen)
{
	if (sort == SORT_LONGEST || sort == SORT_WITHOUT_ROW)
		return (double)candidate->duration_ns;
	double ratio = (double)candidate->duration_ns / (double)MAX(candidate->median_ns, 1);
	if (sort == SORT_UNUSUAL)
		return ratio;
	// A slow request is explained by comparing it with others of its endpoint.
	return (map_find(chosen, candidate->endpoint) ? 2 : 0) + (ratio <= 1 ? ratio : 0.5 / ratio);
}

static int compare_scores(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(b->score, a->score) ?: COMPARE(a->id, b->id) ?: COMPARE(a->row, b->row);
}

static void choose_sort(struct candidates *all, enum sort sort, size_t limit, struct map *endpoints)
{
	VEC_FOREACH(candidate, all)
		candidate->score = score(candidate, sort, endpoints);
	VEC_SORT(all, compare_scores);
	CLEANUP(map_clear) struct map taken = {0}; // how many, by process
	// The first pass gives each endpoint at most one typical request.
	CLEANUP(map_clear) struct map served = {0};
	for (int pass = sort != SORT_TYPICAL; pass < 2; pass++) {
		VEC_FOREACH(candidate, all) {
			uint64_t *count = &map_insert(&taken, candidate->process)->number;
			if (candidate->turn || *count == limit ||
			    !candidate->row != (sort == SORT_WITHOUT_ROW) ||
			    (!pass && map_insert(&served, candidate->endpoint)->number++))
				continue;
			candidate->turn = 1 + (*count)++ * SORT_COUNT + sort;
			map_insert(endpoints, candidate->endpoint);
		}
	}
}

static int compare_turns(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	// Subtracting 1 puts those that are not chosen last.
	return COMPARE(a->turn - 1, b->turn - 1) ?: COMPARE(b->duration_ns, a->duration_ns) ?: compare_scores(a, b);
}

// Removes the candidates that are not chosen.
static void choose(struct candidates *all, struct kept_limits limits)
{
	CLEANUP(map_clear) struct map endpoints = {0};
	for (enum sort sort = 0; sort < SORT_COUNT; sort++)
		choose_sort(all, sort, limits.each_sort, &endpoints);
	VEC_SORT(all, compare_turns);
	size_t count = 0;
	while (count < MIN(all->count, limits.requests) && all->items[count].turn)
		count++;
	all->count = count;
}

// The window is copied, so that it loses the strings of the contexts that were dropped.
static void rebuild(struct profile *window, const struct candidates *chosen)
{
	CLEANUP(profile_destroy) struct profile *kept = profile_create(RESOLUTION_NONE);
	profile_merge_header(kept, window);
	CLEANUP(copier_clear) struct copier copier = {.to = kept, .from = window};
	CLEANUP(map_clear) struct map ids = {0};
	VEC_FOREACH(candidate, chosen) {
		if (candidate->id)
			map_insert(&ids, candidate->id);
		if (candidate->row)
			copier_request(&copier, candidate->row);
	}
	profile_add_loss(kept, LOSS_REQUESTS, window->requests.count - kept->requests.count);
	VEC_FOREACH(sample, &window->samples) {
		if (!map_find(&ids, id_of(window, sample->context)))
			sample->context = 0;
		copier_sample(&copier, sample);
	}
	window->requests.count = 0;
	copier_tables(&copier);
	struct profile old = *window;
	*window = *kept;
	*kept = old;
}

static int compare_pauses(const void *left, const void *right)
{
	const struct pause *a = left, *b = right;
	return COMPARE(b->duration_ns, a->duration_ns) ?: COMPARE(a->start_ns, b->start_ns);
}

void profile_keep_longest_pauses(struct profile *profile, size_t count)
{
	if (profile->pauses.count <= count)
		return;
	VEC_SORT(&profile->pauses, compare_pauses);
	profile_add_loss(profile, LOSS_PAUSES, profile->pauses.count - count);
	profile->pauses.count = count;
}

void window_keep_requests(struct profile *window, struct kept_limits limits)
{
	profile_keep_longest_pauses(window, limits.pauses);
	CLEANUP(vec_free) struct candidates candidates = {0};
	bool has_others = list_candidates(window, &candidates);
	size_t count = candidates.count;
	choose(&candidates, limits);
	if (has_others || candidates.count < count)
		rebuild(window, &candidates);
}
