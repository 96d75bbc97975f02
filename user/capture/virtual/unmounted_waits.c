#include "capture/virtual/unmounted_waits.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "capture/waits/portion.h"
#include "profile/model/spelling.h"

#define LOSS_STACK "virtual thread ran while it was read"
#define LOSS_SCAN "scan of virtual threads cut short"

// What the last scan saw of one thread.
struct open_park {
	struct wait_site site; // without a stack if the wait is over
	uint64_t request;
	uint64_t since_ns; // the start of what is not in the profile yet
	uint64_t seen_ns;  // a scan from before this time is out of date
	uint64_t scan;	   // the last one that saw the thread
	uint32_t hash, epoch, stamp;
	uint32_t place; // a hash of its frames and its state
	bool is_watched;
};

static struct names *names_of(const struct unmounted_waits *waits)
{
	return waits->accounting->stacks->names;
}

static void add_time(struct unmounted_waits *waits, struct open_park *park, uint64_t until_ns)
{
	if (park->site.stack && until_ns > park->since_ns)
		portion_add_unmounted(waits->accounting,
				      &(struct unmounted_time){park->site, waits->process_labels,
							       park->request, 1, 1, park->since_ns,
							       until_ns, waits->has_contexts});
	park->since_ns = MAX(park->since_ns, until_ns);
}

static void add_sampled_time(struct unmounted_waits *waits, uint64_t until_ns)
{
	if (until_ns <= waits->sampled_ns)
		return;
	VEC_FOREACH(sampled, &waits->sampled)
		portion_add_unmounted(waits->accounting,
				      &(struct unmounted_time){sampled->site, waits->process_labels,
							       0, sampled->seen, sampled->threads,
							       waits->sampled_ns, until_ns,
							       waits->has_contexts});
	waits->sampled_ns = until_ns;
}

static uint32_t name_stack(struct unmounted_waits *waits, struct process *process,
			   const struct virtual_scan *scan, const struct virtual_thread *thread)
{
	struct names *names = names_of(waits);
	profile_add_loss(names->profile, LOSS_STACK, thread->status == WALK_UNREADABLE_STACK);
	size_t depth = intern_size(&scan->frames, thread->frames) / sizeof(struct raw_frame);
	return names_user_stack(names, process, intern_data(&scan->frames, thread->frames), depth,
				thread->status);
}

static struct wait_site classify(struct unmounted_waits *waits, uint32_t stack,
				 enum thread_state state)
{
	union map_value *known =
		map_insert(&waits->site_indexes, (uint64_t)stack * STATE_COUNT + state);
	if (!known->number) {
		struct wait_site site = {stack};
		site.state = state_of_unmounted(names_of(waits)->profile, stack, state, &site.idle);
		VEC_PUSH(&waits->sites, site);
		known->number = waits->sites.count;
	}
	return waits->sites.items[known->number - 1];
}

// `stacks` remembers the named stack for each of the scan's arrays of frames.
static struct wait_site find_site(struct unmounted_waits *waits, struct process *process,
				  const struct virtual_scan *scan,
				  const struct virtual_thread *thread, struct map *stacks)
{
	struct profile *profile = names_of(waits)->profile;
	union map_value *named =
		map_insert(stacks, (uint64_t)thread->frames * WALK_STATUS_COUNT + thread->status);
	if (!named->number || thread->status == WALK_UNREADABLE_STACK)
		named->number = name_stack(waits, process, scan, thread);
	uint32_t stack = named->number;
	if (thread->state == STATE_RUNNABLE)
		stack = stacks_push(waits->accounting->stacks, stack,
				    profile_add_marker(profile, MARKER_NO_CARRIER));
	struct wait_site site = classify(waits, stack, thread->state);
	if (RUNTIME_HAS(process->runtime, classify_wait))
		process->runtime->type->classify_wait(process->runtime, thread->runtime_wait,
						      thread->klass, profile, &site);
	return site;
}

static void see_thread(struct unmounted_waits *waits, struct process *process,
		       const struct scan_result *result, const struct virtual_thread *thread,
		       struct map *stacks)
{
	union map_value *entry = map_insert(&waits->by_id, thread->key.id);
	struct open_park *park = entry->pointer = entry->pointer ?: xcalloc(1, sizeof(*park));
	park->scan = waits->scans;
	park->hash = thread->key.hash;
	if (result->time_ns < park->seen_ns)
		return;
	park->seen_ns = result->time_ns;
	const struct virtual_scan *scan = &result->scan;
	bool is_mounted = thread->state == STATE_RUNNING;
	uint32_t place =
		is_mounted ? 0 : scan->frames.items.items[thread->frames].hash + thread->state;
	bool goes_on = !is_mounted && park->site.stack && place == park->place &&
		       (thread->stamp == park->stamp || thread->epoch != park->epoch);
	park->place = place;
	park->epoch = thread->epoch;
	park->stamp = thread->stamp;
	if (goes_on)
		return;
	add_time(waits, park, result->time_ns);
	park->site = (struct wait_site){0};
	if (is_mounted)
		return;
	park->site = find_site(waits, process, scan, thread, stacks);
	park->site.virtual_thread = thread->key.id;
	park->site.virtual_name = profile_add_string(names_of(waits)->profile,
						     intern_data(&scan->names, thread->name));
	park->request =
		requests_of_virtual_thread(waits->accounting->requests, waits->pid, thread->key.id);
}

static void forget_thread(struct unmounted_waits *waits, uint64_t id, uint64_t time_ns)
{
	struct open_park *park = map_get(&waits->by_id, id);
	add_time(waits, park, time_ns);
	free(park);
	map_remove(&waits->by_id, id);
}

// A thread that is missing from its range has ended. After a SCAN_SAMPLE, the sample stands for
// every thread that is not watched.
static void end_unseen(struct unmounted_waits *waits, const struct scan_result *result)
{
	CLEANUP(vec_free) struct u64_vec gone = {0};
	MAP_FOREACH(entry, &waits->by_id) {
		const struct open_park *park = entry->value.pointer;
		bool in_range = !((park->hash ^ result->range.bits) & result->range.mask);
		if (result->kind == SCAN_SAMPLE ? !park->is_watched
						: in_range && park->scan != waits->scans)
			VEC_PUSH(&gone, entry->key);
	}
	VEC_FOREACH(id, &gone)
		forget_thread(waits, *id, result->time_ns);
}

static void end_unwatched(struct unmounted_waits *waits, const struct scan_result *result)
{
	for (size_t i = 0; i < result->asked.count; i++) {
		uint64_t id = result->asked.items[i].id;
		struct open_park *park = map_get(&waits->by_id, id);
		if (!park)
			continue;
		park->is_watched = i < result->still_watched;
		bool has_ended = park->scan != waits->scans && !result->scan.incomplete;
		if (has_ended || (!park->is_watched && waits->sampled.count))
			forget_thread(waits, id, result->time_ns);
	}
}

// The watched threads are followed one by one, so they are no part of the sample.
static void take_sample(struct unmounted_waits *waits, struct process *process,
			const struct scan_result *result, struct map *stacks)
{
	CLEANUP(map_clear) struct map indexes = {0};
	const struct virtual_scan *scan = &result->scan;
	waits->has_sampled = true;
	VEC_FOREACH(thread, &scan->threads) {
		const struct open_park *park = map_get(&waits->by_id, thread->key.id);
		if (thread->state == STATE_RUNNING || (park && park->is_watched))
			continue;
		struct wait_site site = find_site(waits, process, scan, thread, stacks);
		CLEANUP(free) char *pool = spelling_pool(intern_data(&scan->names, thread->name));
		site.virtual_name = profile_add_string(names_of(waits)->profile, pool);
		uint32_t key[] = {site.stack, site.lock, site.state, site.virtual_name};
		union map_value *index = map_insert(&indexes, hash_bytes(key, sizeof(key)));
		if (!index->number) {
			VEC_PUSH(&waits->sampled, {site});
			index->number = waits->sampled.count;
		}
		waits->sampled.items[index->number - 1].seen++;
		waits->sampled.items[index->number - 1].threads += result->range.mask + 1ULL;
	}
}

void unmounted_waits_apply(struct unmounted_waits *waits, struct process *process,
			   const struct scan_result *result)
{
	struct names *names = names_of(waits);
	const struct virtual_scan *scan = &result->scan;
	waits->process_labels = process_labels(names->processes, process, names->profile);
	waits->request_period_ns = result->request_period_ns;
	waits->has_contexts = process->runtime->has_contexts;
	waits->scans++;
	// A scan that a collection has kept from starting loses nothing, because it is repeated.
	profile_add_loss(names->profile, LOSS_SCAN, scan->incomplete && scan->threads.count);
	if (scan->incomplete && result->kind != SCAN_WATCHED &&
	    (result->kind == SCAN_SAMPLE || !scan->threads.count))
		return;
	if (result->kind != SCAN_WATCHED) {
		add_sampled_time(waits, result->time_ns);
		waits->sampled.count = 0;
	}
	CLEANUP(map_clear) struct map stacks = {0};
	if (result->kind == SCAN_SAMPLE)
		take_sample(waits, process, result, &stacks);
	else
		VEC_FOREACH(thread, &scan->threads)
			see_thread(waits, process, result, thread, &stacks);
	if (result->kind == SCAN_WATCHED)
		end_unwatched(waits, result);
	else if (!scan->incomplete)
		end_unseen(waits, result);
}

// A request takes only the samples that come before its reply, so its last wait cannot be left for
// the next scan to end. It still gets the whole interval: most short waits are never seen at all.
void unmounted_waits_see_mounted(struct unmounted_waits *waits, uint64_t id, uint64_t time_ns,
				 bool in_request)
{
	struct open_park *park = map_get(&waits->by_id, id);
	if (!park)
		return;
	add_time(waits, park,
		 in_request ? MAX(park->seen_ns + waits->request_period_ns, time_ns) : time_ns);
	park->site = (struct wait_site){0};
	park->seen_ns = time_ns;
}

void unmounted_waits_flush(struct unmounted_waits *waits, uint64_t edge_ns)
{
	MAP_FOREACH(entry, &waits->by_id)
		add_time(waits, entry->value.pointer, edge_ns);
	add_sampled_time(waits, edge_ns);
	if (waits->has_sampled)
		profile_warn(
			names_of(waits)->profile,
			"pid %d has more than %u virtual threads, so the time of the unmounted "
			"ones is estimated from samples of them, and is labelled with the names of "
			"their pools",
			waits->pid,
			names_of(waits)->processes->options->policy->max_virtual_threads);
	waits->has_sampled = waits->sampled.count;
}

void unmounted_waits_move(struct unmounted_waits *waits, struct copier *copier)
{
	waits->process_labels = copier_labels(copier, waits->process_labels);
	MAP_FOREACH(entry, &waits->by_id)
		wait_site_move(&((struct open_park *)entry->value.pointer)->site, copier);
	VEC_FOREACH(sampled, &waits->sampled)
		wait_site_move(&sampled->site, copier);
	map_clear(&waits->site_indexes);
	VEC_FREE(&waits->sites);
}

void unmounted_waits_clear(struct unmounted_waits *waits)
{
	MAP_FOREACH(entry, &waits->by_id)
		free(entry->value.pointer);
	map_clear(&waits->by_id);
	map_clear(&waits->site_indexes);
	VEC_FREE(&waits->sites);
	VEC_FREE(&waits->sampled);
}
