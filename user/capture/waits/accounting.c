#include "capture/waits/accounting.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "capture/waits/portion.h"
#include "capture/waits/throttling.h"

#include <ctype.h>

// Between two parts of one wait for a monitor, the thread only spins, unless it is preempted.
#define MAX_RETRY_GAP_NS (10 * NS_PER_MS)

static struct wait_site marker_site(struct accounting *accounting, const char *marker)
{
	uint32_t frame = profile_add_marker(accounting_profile(accounting), marker);
	return (struct wait_site){stacks_push(accounting->stacks, 0, frame), .state = STATE_OTHER};
}

static enum thread_state state_at(struct accounting *accounting, uint32_t stack)
{
	union map_value *known = map_insert(&accounting->states, stack);
	known->number = known->number ?: state_of_wait(accounting_profile(accounting), stack) + 1;
	return known->number - 1;
}

static struct wait_site classify(struct accounting *accounting, const struct thread *thread,
				 uint32_t stack)
{
	const uint64_t known = 1, idle = 2, state_shift = 2;
	uint64_t key = hash_seeded(thread->name.text, strlen(thread->name.text), stack);
	union map_value *verdict = map_insert(&accounting->sites, key);
	if (!verdict->number) {
		const struct profile *profile = accounting_profile(accounting);
		verdict->number = known | state_at(accounting, stack) << state_shift |
				  (state_is_idle(profile, stack, thread->name.text) ? idle : 0);
	}
	return (struct wait_site){stack, .state = verdict->number >> state_shift,
				  .idle = verdict->number & idle};
}

static struct portion throttle(struct accounting *accounting, struct portion portion,
			       const struct throttling *throttling)
{
	char cpus[32];
	snprintf(cpus, sizeof(cpus), "%g", (double)throttling->quota_millicpus / 1000);
	portion.cpu_quota = throttling->quota_millicpus
				    ? profile_add_string(accounting_profile(accounting), cpus)
				    : 0;
	portion.throttled = true;
	return portion;
}

// Adds a wait for a CPU that has a sample of its own, in up to three parts. `rest` is the part of
// the wait that earlier windows do not have. `whole` has no count unless the wait is to be counted.
static void add_long_runnable(struct accounting *accounting, struct thread *thread,
			      struct portion rest, struct wait_site site,
			      const struct throttling *throttling, struct duration whole)
{
	uint64_t edges_ns[4], rest_began_ns = rest.ended_ns - rest.length_ns;
	throttling_split(throttling, rest.ended_ns - MAX(whole.length_ns, rest.length_ns),
			 rest.ended_ns, edges_ns);
	for (int i = 0; i < 3; i++) {
		if (edges_ns[i] == edges_ns[i + 1])
			continue;
		struct portion part = i == 1 ? throttle(accounting, rest, throttling) : rest;
		portion_count_wait(
			accounting, thread, part, site,
			(struct duration){edges_ns[i], edges_ns[i + 1] - edges_ns[i], whole.count});
		if (edges_ns[i + 1] <= rest_began_ns)
			continue;
		part.length_ns = edges_ns[i + 1] - MAX(edges_ns[i], rest_began_ns);
		part.ended_ns = edges_ns[i + 1];
		portion_add(accounting, thread, part, site);
	}
}

// Adds the parts that have been held back, under the request in which they happened.
static void release_parts(struct accounting *accounting, struct thread *thread,
			  struct wait_site site)
{
	uint64_t request = thread->request;
	thread->request = thread->unfinished.request;
	VEC_FOREACH(part, &thread->unfinished.parts)
		portion_add(accounting, thread, *part, site);
	thread->request = request;
	VEC_FREE(&thread->unfinished.parts);
}

static void abandon_unfinished(struct accounting *accounting, struct thread *thread)
{
	struct unfinished_wait *wait = &thread->unfinished;
	release_parts(accounting, thread, wait->site);
	portion_count_wait(accounting, thread, (struct portion){TIMELINE_LONG_BLOCKED}, wait->site,
			   (struct duration){wait->began_ns, wait->length_ns, .count = 1});
	*wait = (struct unfinished_wait){0};
}

// Makes `duration` include the thread's unfinished wait, if this wait continues it.
static void join_unfinished(struct accounting *accounting, struct thread *thread,
			    struct wait_site site, struct duration *duration)
{
	struct unfinished_wait *wait = &thread->unfinished;
	if (wait->length_ns && (site.lock != wait->site.lock || site.state != STATE_MONITOR ||
				duration->began_ns > wait->resumed_ns + MAX_RETRY_GAP_NS))
		abandon_unfinished(accounting, thread);
	if (wait->length_ns)
		*duration =
			(struct duration){wait->began_ns, wait->length_ns + duration->length_ns, 1};
	wait->length_ns = 0;
}

static void add_blocked(struct accounting *accounting, struct thread *thread,
			const struct sample_message *sample, struct portion portion,
			struct wait_site site)
{
	struct duration duration = duration_of_sample(sample, 0);
	join_unfinished(accounting, thread, site, &duration);
	struct unfinished_wait *wait = &thread->unfinished;
	if (sample->timed_out && site.state == STATE_MONITOR && site.lock) {
		VEC_PUSH(&wait->parts, portion);
		wait->request = thread->request;
		wait->site = site;
		wait->began_ns = duration.began_ns;
		wait->length_ns = duration.length_ns;
		wait->resumed_ns = sample->header.time_ns;
		return;
	}
	release_parts(accounting, thread, site);
	portion_add(accounting, thread, portion, site);
	portion_count_wait(accounting, thread, portion, site, duration);
}

// Adds the parts of a share that have no stack.
static void add_losses(struct accounting *accounting, struct thread *thread, enum timeline timeline,
		       struct time_share share, uint64_t ended_ns)
{
	if (share.lost_ns)
		portion_add(accounting, thread, (struct portion){timeline, share.lost_ns, ended_ns},
			    marker_site(accounting, MARKER_LOST));
	if (share.uncounted_ns)
		portion_add_uncounted(accounting, thread,
				      (struct portion){timeline, share.uncounted_ns, ended_ns},
				      marker_site(accounting, MARKER_UNCOUNTED));
}

// Without a stack the interval is left alone, and the next message shows it to be lost.
static void add_interval(struct accounting *accounting, struct thread *thread,
			 const struct sample_message *sample, int part, uint64_t ended_ns,
			 struct wait_site site)
{
	enum timeline timeline = sample->intervals[part].timeline;
	if (!sample->intervals[part].length_ns || !site.stack || timeline >= TIMELINE_COUNT)
		return;
	struct time_share share = attribution_add_sample(&thread->attribution, sample, part,
							 accounting->runtime_lag_ns);
	add_losses(accounting, thread, timeline, share, ended_ns);
	struct portion portion = {timeline, share.own_ns, ended_ns, .count = 1, thread->context};
	if (timeline == TIMELINE_LONG_RUNNABLE) {
		add_long_runnable(accounting, thread, portion, site, &sample->throttling,
				  duration_of_sample(sample, part));
	} else if (timeline == TIMELINE_SHORT_RUNNABLE) {
		if (throttling_dominates(&sample->throttling, sample->woken_ns, ended_ns))
			portion = throttle(accounting, portion, &sample->throttling);
		portion_add(accounting, thread, portion, site);
		portion_count_wait(accounting, thread, portion, site,
				   duration_of_sample(sample, part));
	} else if (timeline == TIMELINE_RUNNING) {
		portion_add(accounting, thread, portion, site);
	} else {
		add_blocked(accounting, thread, sample, portion, site);
	}
	if (!sample->switch_missed)
		thread->last[timeline] = site;
}

// The scheduler's tick brings a running thread's count up to date. On a CPU that goes without the
// tick, another CPU does that once a second.
static uint64_t find_runtime_lag_ns(void)
{
	CLEANUP(free) char *tickless_cpus = file_try_read("/sys/devices/system/cpu/nohz_full");
	struct timespec tick;
	if ((tickless_cpus && isdigit(*tickless_cpus)) ||
	    clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0)
		return 2 * NS_PER_S;
	return tick.tv_nsec;
}

struct accounting accounting_make(const struct trigger_vec *triggers, struct stacks *stacks,
				  struct threads *threads, uint64_t interval_ns)
{
	return (struct accounting){.triggers = triggers,
				   .stacks = stacks,
				   .threads = threads,
				   .interval_ns = interval_ns,
				   .runtime_lag_ns = find_runtime_lag_ns()};
}

void accounting_add_running(struct accounting *accounting, struct process *process,
			    struct thread *thread, const struct sample_message *sample,
			    uint32_t stack)
{
	struct wait_site site = {.stack = stack};
	if (sample->intervals[0].length_ns)
		mounted_claim_sample(&accounting->mounted, process, sample,
				     accounting_profile(accounting), &site);
	add_interval(accounting, thread, sample, 0, sample->header.time_ns, site);
}

void accounting_add_wait(struct accounting *accounting, struct process *process,
			 struct thread *thread, const struct sample_message *sample, uint32_t stack)
{
	uint64_t ended_ns = sample->header.time_ns;
	struct wait_site site = {0};
	// A walk while the wait was open named its frames from a live process, so it is preferred.
	if (sample->since_ns == thread->open_since_ns && thread->open_walked_ns < ended_ns) {
		site = thread->open_site;
		if (thread->context.loss)
			thread->context = thread->open_context;
	} else if (sample->switch_missed) {
		site = marker_site(accounting, MARKER_UNSAMPLED);
		profile_add_loss(accounting_profile(accounting), "context switch not reported", 1);
	} else if (stack) {
		site = classify(accounting, thread, stack);
		struct runtime *runtime = process->runtime;
		if (RUNTIME_HAS(runtime, classify_wait))
			runtime->type->classify_wait(runtime, sample->runtime_wait, sample->klass,
						     accounting_profile(accounting), &site);
		mounted_claim_sample(&accounting->mounted, process, sample,
				     accounting_profile(accounting), &site);
		if (sample->intervals[0].length_ns)
			walk_budget_note(&accounting->budget, process, sample,
					 site.idle && !site.virtual_thread);
	}

	site.peer =
		peers_take(&accounting->peers, sample->thread.tid, sample->since_ns, site.state);

	const int blocked = 0, runnable = 1;
	add_interval(accounting, thread, sample, runnable, ended_ns, site);
	if (sample->has_waker && site.stack)
		site = wakers_blame(&accounting->wakers, accounting->stacks, accounting->threads,
				    thread, sample, site);
	if (sample->intervals[runnable].timeline == TIMELINE_LONG_RUNNABLE)
		ended_ns -= sample->intervals[runnable].length_ns;
	add_interval(accounting, thread, sample, blocked, ended_ns, site);
}

void accounting_walk_open_wait(struct accounting *accounting, struct process *process,
			       const struct open_wait *wait)
{
	struct stacks *stacks = accounting->stacks;
	struct walk_start start = wait->start;
	uint32_t user = stacks_walk_live(stacks, process, &start);
	uint32_t kernel = names_kernel_stack(stacks->names, wait->addresses, wait->kernel_depth);
	uint64_t now_ns = clock_monotonic_ns();
	struct runtime *runtime = process->runtime;
	if (RUNTIME_HAS(runtime, cache_reads))
		runtime->type->cache_reads(runtime, true);
	struct thread *thread =
		threads_get(accounting->threads, process, &wait->thread, &start.runtime, now_ns);
	if (user || kernel) {
		thread->open_site = classify(accounting, thread, stacks_join(stacks, user, kernel));
		if (RUNTIME_HAS(runtime, classify_open_wait))
			runtime->type->classify_open_wait(runtime, &start.runtime,
							  accounting_profile(accounting),
							  &thread->open_site);
		if (thread->open_site.state == STATE_NET)
			peers_request(&accounting->peers, wait);
		mounted_claim_open_wait(process, &start.runtime, accounting_profile(accounting),
					&thread->open_site);
		thread->open_since_ns = wait->since_ns;
	}
	if (RUNTIME_HAS(runtime, cache_reads))
		runtime->type->cache_reads(runtime, false);
	if (user || kernel) {
		thread->open_context = contexts_of_waiting_thread(accounting->contexts, process,
								  &start.runtime, thread->labels);
		// What was read counts only if the wait has lasted until now.
		thread->open_walked_ns = clock_monotonic_ns();
	}
}

// A carrier that wakes only to retry a monitor does so for the virtual thread that is pinned to it.
static struct wait_site unsampled_site(struct accounting *accounting, const struct thread *thread,
				       const struct thread_report *report)
{
	struct wait_site site = marker_site(accounting, MARKER_UNSAMPLED), wait = {0};
	if (thread->unfinished.length_ns)
		wait = thread->unfinished.site;
	else if (report->since_ns == thread->open_since_ns)
		wait = thread->open_site;
	site.virtual_thread = wait.virtual_thread;
	site.virtual_name = wait.virtual_name;
	return site;
}

// Time that no sample covers goes to the last sample of its kind, or of the nearest kind.
static struct wait_site last_site(struct accounting *accounting, const struct thread *thread,
				  const struct thread_report *report, enum timeline timeline)
{
	if (thread->last[timeline].stack)
		return thread->last[timeline];
	for (int other = TIMELINE_SHORT_BLOCKED;
	     timeline != TIMELINE_RUNNING && timeline != TIMELINE_IDLE && other < TIMELINE_COUNT;
	     other++)
		if (thread->last[other].stack)
			return thread->last[other];
	return unsampled_site(accounting, thread, report);
}

// BPF sends the peer with the first report on the wait, which can be a window before the wait is
// walked.
static void find_open_peer(struct accounting *accounting, struct thread *thread,
			   const struct thread_report *report)
{
	if (report->since_ns == thread->open_since_ns && !thread->open_site.peer)
		thread->open_site.peer = peers_take(&accounting->peers, report->thread.tid,
						    report->since_ns, thread->open_site.state);
}

void accounting_flush(struct accounting *accounting, struct thread *thread,
		      const struct thread_report *report)
{
	uint64_t now_ns = report->header.time_ns;
	const uint64_t open_ns[TIMELINE_COUNT] = {
		[TIMELINE_LONG_BLOCKED] = report->open_blocked_ns,
		[TIMELINE_LONG_RUNNABLE] = report->open_runnable_ns,
	};
	find_open_peer(accounting, thread, report);
	struct time_share shares[TIMELINE_COUNT];
	attribution_add_report(&thread->attribution, report, accounting->runtime_lag_ns, shares);
	for (enum timeline timeline = 0; timeline < TIMELINE_COUNT; timeline++) {
		struct time_share share = shares[timeline];
		add_losses(accounting, thread, timeline, share, now_ns);
		if (!share.own_ns)
			continue;
		// If the wait has the same start as when it was walked, the thread has not run
		// since.
		bool walked = open_ns[timeline] && report->since_ns == thread->open_since_ns;
		struct portion portion = {timeline, share.own_ns, now_ns, .count = walked};
		if (walked)
			portion.context = thread->open_context;
		struct wait_site site = walked ? thread->open_site
					       : last_site(accounting, thread, report, timeline);
		// A wait is counted once, when it ends or the recording does.
		struct duration open = {report->since_ns, open_ns[timeline],
					.count = walked && accounting->is_ending};
		if (timeline == TIMELINE_LONG_RUNNABLE) {
			add_long_runnable(accounting, thread, portion, site, &report->throttling,
					  open);
			continue;
		}
		portion_add(accounting, thread, portion, site);
		if (open.count)
			join_unfinished(accounting, thread, site, &open);
		portion_count_wait(accounting, thread, portion, site, open);
	}
	release_parts(accounting, thread, thread->unfinished.site);
	if (accounting->is_ending || report->header.type == MESSAGE_THREAD_END)
		abandon_unfinished(accounting, thread);
}

void accounting_forget(struct accounting *accounting)
{
	map_clear(&accounting->sites);
	map_clear(&accounting->states);
	map_clear(&accounting->labels);
	peers_forget(&accounting->peers);
	wakers_forget(&accounting->wakers);
}
