#include "profile/model/bounded.h"

#include "base/clock.h"
#include "profile/model/copy.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/request.h"

// Some warnings hold figures, and so differ from window to window.
#define MAX_WARNINGS 20
// From this resolution on, requests and pauses are no longer listed one by one.
#define WITHOUT_DETAILS_NS NS_PER_S

static bool keeps_details(const struct profile *profile)
{
	return profile->resolution_ns && profile->resolution_ns < WITHOUT_DETAILS_NS;
}

static uint64_t coarser_resolution(uint64_t resolution_ns)
{
	static const uint64_t steps[] = {20 * NS_PER_MS, WITHOUT_DETAILS_NS, 60 * NS_PER_S};
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (steps[i] > resolution_ns)
			return steps[i];
	return RESOLUTION_NONE;
}

static void merge(struct profile *to, const struct profile *from)
{
	if (keeps_details(to)) {
		profile_merge(to, from);
		return;
	}
	profile_merge_header(to, from);
	CLEANUP(copier_clear) struct copier copier = {.to = to, .from = from};
	VEC_FOREACH(sample, &from->samples) {
		struct sample plain = *sample;
		plain.context = 0;
		copier_sample(&copier, &plain);
	}
	VEC_FOREACH(distribution, &from->distributions)
		copier_distribution(&copier, distribution);
	profile_add_loss(to, LOSS_REQUESTS, from->requests.count);
	profile_add_loss(to, LOSS_PAUSES, from->pauses.count);
}

static struct profile *coarsen(const struct profile *from)
{
	struct profile *to = profile_create(coarser_resolution(from->resolution_ns));
	merge(to, from);
	profile_warn(to, "the recording reached --memlimit, so %s",
		     keeps_details(to)	 ? "the times of its samples were rounded"
		     : to->resolution_ns ? "it lists no single requests, trace ids or pauses"
					 : "its samples have no times");
	return to;
}

struct ranked {
	double share; // of its event
	const struct sample *sample;
};

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked *left = a, *right = b;
	return COMPARE(right->share, left->share) ?: COMPARE(left->sample, right->sample);
}

static double amount_of(const struct sample *sample)
{
	return (double)(sample->weight ?: sample->count);
}

// The sample keeps its state and its idle label, because reports still need them.
static void add_overflow(struct profile *to, const struct profile *from, struct sample sample)
{
	uint32_t marker = profile_add_marker(to, MARKER_OVER_LIMIT);
	uint32_t labels = profile_set_label(to, 0, LABEL_STATE,
					    profile_label(from, sample.labels, LABEL_STATE));
	sample.labels = profile_set_label(to, labels, LABEL_IDLE,
					  profile_label(from, sample.labels, LABEL_IDLE));
	sample.stack = profile_add_stack(to, &marker, 1);
	profile_add_sample(to, sample);
}

// A distribution of waits is kept only if its stack was kept, and only while there is room.
static void copy_distributions(struct copier *copier, size_t room_bytes)
{
	VEC_FOREACH(row, &copier->from->distributions) {
		size_t size = sizeof(*row) +
			      row->histogram.buckets.count * sizeof(struct histogram_bucket);
		bool has_stack =
			row->stack < copier->stacks.count && copier->stacks.items[row->stack];
		if (row->kind == DISTRIBUTION_WAITS && (!has_stack || size > room_bytes)) {
			profile_add_loss(copier->to, LOSS_DISTRIBUTIONS, row->histogram.count);
			continue;
		}
		room_bytes -= MIN(size, room_bytes);
		copier_distribution(copier, row);
	}
}

// Keeps the heaviest samples that fit into half of the limit, and then the durations of their
// waits.
static struct profile *prune(const struct profile *from, size_t limit_bytes)
{
	CLEANUP(vec_free) VEC(double) totals = {0};
	VEC_EXTEND(&totals, from->events.count);
	VEC_FOREACH(sample, &from->samples)
		totals.items[sample->event] += amount_of(sample);
	CLEANUP(vec_free) VEC(struct ranked) ranking = {0};
	VEC_FOREACH(sample, &from->samples)
		VEC_PUSH(&ranking,
			 {amount_of(sample) / MAX(totals.items[sample->event], 1), sample});
	VEC_SORT(&ranking, compare_ranks);

	struct profile *to = profile_create(RESOLUTION_NONE);
	profile_merge_header(to, from);
	CLEANUP(copier_clear) struct copier copier = {.to = to, .from = from};
	VEC_FOREACH(ranked, &ranking) {
		if (profile_memory(to) < limit_bytes / 2)
			copier_sample(&copier, ranked->sample);
		else
			add_overflow(to, from, *ranked->sample);
	}
	copy_distributions(&copier, limit_bytes / 8);
	profile_warn(to, "the recording reached --memlimit, so its rarest stacks count as %s",
		     MARKER_OVER_LIMIT);
	return to;
}

void bounded_profile_add(struct bounded_profile *bounded, const struct profile *window)
{
	if (!bounded->sum)
		bounded->sum = profile_create(window->resolution_ns);
	struct profile added = *window;
	if (bounded->sum->warnings.count >= MAX_WARNINGS) {
		added.warnings.count = 0;
		profile_warn(bounded->sum, "later warnings are left out");
	}
	merge(bounded->sum, &added);
	for (bool pruned = false; !pruned && profile_memory(bounded->sum) > bounded->limit_bytes;) {
		CLEANUP(profile_destroy) struct profile *full = bounded->sum;
		pruned = !full->resolution_ns;
		bounded->sum = pruned ? prune(full, bounded->limit_bytes) : coarsen(full);
	}
}

void bounded_profile_clear(struct bounded_profile *bounded)
{
	profile_destroy(TAKE(bounded->sum));
}
