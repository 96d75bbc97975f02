#include "profile/analysis/request_parts.h"

#include "base/alloc.h"
#include "profile/model/endpoint_table.h"
#include "profile/model/pause_index.h"

struct request_splitter {
	const struct profile *profile;
	// The samples of each request form a linked list. Both arrays hold a sample's index plus 1,
	// or 0 at the end of a list.
	uint32_t *first_sample, *next_sample;
	struct pause_index pauses;
	struct call_sites sites;
	struct request_parts samples;
};

struct request_splitter *request_splitter_create(const struct profile *profile)
{
	struct request_splitter *splitter = xcalloc(1, sizeof(*splitter));
	splitter->profile = splitter->sites.profile = profile;
	splitter->first_sample = xcalloc(profile->requests.count + 1, sizeof(uint32_t));
	splitter->next_sample = xcalloc(profile->samples.count + 1, sizeof(uint32_t));
	const struct event *wall = profile_find_event_or_stand_in(profile, EVENT_WALL);
	CLEANUP(request_index_clear) struct request_index index = {.profile = profile};
	for (size_t i = profile->samples.count; i--;) {
		const struct sample *sample = &profile->samples.items[i];
		const struct request *request = request_index_find(&index, sample->context);
		if (!request || &profile->events.items[sample->event] != wall)
			continue;
		uint32_t *first = &splitter->first_sample[request - profile->requests.items];
		splitter->next_sample[i] = *first;
		*first = i + 1;
	}
	splitter->pauses = pause_index_make(profile);
	return splitter;
}

void request_splitter_destroy(struct request_splitter *splitter)
{
	if (!splitter)
		return;
	free(splitter->first_sample);
	free(splitter->next_sample);
	pause_index_clear(&splitter->pauses);
	call_sites_clear(&splitter->sites);
	VEC_FREE(&splitter->samples);
	free(splitter);
}

static enum part_kind kind_of(enum thread_state state)
{
	if (state_is_blocked(state))
		return PART_WAIT;
	if (state == STATE_RUNNING)
		return PART_RUNNING;
	return state == STATE_THROTTLED ? PART_THROTTLED : PART_RUNNABLE;
}

void request_list_samples(struct request_splitter *splitter, const struct request *request,
			  struct request_parts *parts)
{
	const struct profile *profile = splitter->profile;
	parts->count = 0;
	for (uint32_t at = splitter->first_sample[request - profile->requests.items]; at;
	     at = splitter->next_sample[at - 1]) {
		const struct sample *sample = &profile->samples.items[at - 1];
		enum thread_state state = state_of_sample(profile, sample);
		struct call_site site = call_sites_find(&splitter->sites, sample->stack);
		// A stack that is only a marker, such as [lost], explains nothing.
		if (site.caller && profile_frame(profile, site.caller)->kind != FRAME_MARKER)
			VEC_PUSH(parts,
				 {kind_of(state), state, sample->weight, sample->labels, site});
	}
}

static int compare_parts(const void *left, const void *right)
{
	const struct request_part *a = left, *b = right;
	return COMPARE(b->ns, a->ns) ?: COMPARE(a->kind, b->kind);
}

void request_parts_sort(struct request_parts *parts)
{
	VEC_SORT(parts, compare_parts);
}

static uint64_t take(uint64_t *left_ns, uint64_t wanted_ns)
{
	uint64_t taken_ns = MIN(*left_ns, wanted_ns);
	*left_ns -= taken_ns;
	return taken_ns;
}

uint64_t request_unfollowed_ns(const struct request *request)
{
	uint64_t left_ns = request->duration_ns;
	take(&left_ns, request->running_ns);
	take(&left_ns, request->runnable_ns);
	take(&left_ns, request->throttled_ns);
	take(&left_ns, request->blocked_ns);
	return left_ns;
}

static uint64_t sum_of(const struct request_part *parts, size_t count, enum part_kind kind)
{
	uint64_t sum_ns = 0;
	for (size_t i = 0; i < count; i++)
		sum_ns += parts[i].kind == kind ? parts[i].ns : 0;
	return sum_ns;
}

// Scales the parts from `first` on so that they add up to exactly `total_ns`.
static void scale(struct request_parts *parts, size_t first, uint64_t total_ns)
{
	double sum_ns = 0;
	for (size_t i = first; i < parts->count; i++)
		sum_ns += (double)parts->items[i].ns;
	double factor = sum_ns > 0 ? (double)total_ns / sum_ns : 0;
	for (size_t i = first; i < parts->count; i++) {
		uint64_t wanted_ns = (uint64_t)((double)parts->items[i].ns * factor + 0.5);
		parts->items[i].ns = take(&total_ns, i + 1 < parts->count ? wanted_ns : total_ns);
	}
}

// Divides the time among the samples of this kind. Without such samples, the time becomes one part
// of the kind `bare`.
static void add_parts(const struct request_parts *samples, enum part_kind kind, enum part_kind bare,
		      uint64_t total_ns, struct request_parts *parts)
{
	size_t first = parts->count;
	if (!total_ns)
		return;
	VEC_FOREACH(sample, samples)
		if (sample->kind == kind && sample->ns)
			VEC_PUSH(parts, *sample);
	if (parts->count == first)
		VEC_PUSH(parts, {.kind = bare, .ns = total_ns});
	scale(parts, first, total_ns);
}

static void list_overlaps(struct request_splitter *splitter, const struct request *request,
			  struct request_parts *parts)
{
	uint64_t end_ns = request->start_ns + request->duration_ns;
	struct pause_range pauses =
		pause_index_find(&splitter->pauses, request->labels, request->start_ns, end_ns);
	VEC_FOREACH(found, &pauses) {
		const struct pause *pause = found->pause;
		uint64_t from_ns = MAX(pause->start_ns, request->start_ns);
		uint64_t to_ns = MIN(pause->start_ns + pause->duration_ns, end_ns);
		if (from_ns < to_ns)
			VEC_PUSH(parts,
				 {.kind = PART_PAUSE,
				  .ns = to_ns - from_ns,
				  .site = call_sites_find(&splitter->sites, pause->late_stack),
				  .pause = pause});
	}
}

// A pause costs a request nothing while the request waits for a reply anyway, so only the time for
// which its thread was stopped counts. But if pauses cover most of the delay, they have also
// stopped the thread that the request waited for, such as a lock's holder or the carrier of its
// virtual thread.
static uint64_t add_pauses(struct request_splitter *splitter, const struct request *request,
			   uint64_t usual_ns, uint64_t blocked_ns, struct request_parts *parts)
{
	list_overlaps(splitter, request, parts);
	uint64_t overlap_ns = sum_of(parts->items, parts->count, PART_PAUSE), stopped_ns = 0;
	uint64_t left_ns = overlap_ns;
	VEC_FOREACH(sample, &splitter->samples)
		if (sample->state == STATE_SAFEPOINT)
			stopped_ns += take(&sample->ns, take(&left_ns, sample->ns));
	uint64_t delay_ns = request->duration_ns - MIN(usual_ns, request->duration_ns);
	uint64_t paused_ns =
		MIN(overlap_ns >= delay_ns / 3 * 2 ? overlap_ns : stopped_ns, blocked_ns);
	scale(parts, 0, paused_ns);
	if (!paused_ns)
		parts->count = 0;
	return paused_ns;
}

void request_split(struct request_splitter *splitter, const struct request *request,
		   uint64_t usual_ns, struct request_parts *parts)
{
	const struct request_parts *samples = &splitter->samples;
	request_list_samples(splitter, request, &splitter->samples);
	uint64_t left_ns = request->duration_ns;
	uint64_t running_ns = take(&left_ns, request->running_ns);
	uint64_t runnable_ns = take(&left_ns, request->runnable_ns);
	uint64_t throttled_ns = take(&left_ns, request->throttled_ns);

	parts->count = 0;
	left_ns -= add_pauses(splitter, request, usual_ns, left_ns, parts);
	// The samples of waits are never scaled up, so blocked time that no sample covers stays
	// unexplained.
	uint64_t sampled_ns = take(&left_ns, sum_of(samples->items, samples->count, PART_WAIT));
	add_parts(samples, PART_WAIT, PART_UNSAMPLED, sampled_ns, parts);
	add_parts(samples, PART_RUNNING, PART_RUNNING, running_ns, parts);
	add_parts(samples, PART_RUNNABLE, PART_RUNNABLE, runnable_ns, parts);
	add_parts(samples, PART_THROTTLED, PART_THROTTLED, throttled_ns, parts);
	uint64_t unfollowed_ns = take(&left_ns, request_unfollowed_ns(request));
	add_parts(samples, PART_UNFOLLOWED, PART_UNFOLLOWED, unfollowed_ns, parts);
	add_parts(samples, PART_UNSAMPLED, PART_UNSAMPLED, left_ns, parts);
}
