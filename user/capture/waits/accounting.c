#include "capture/waits/accounting.h"

#include "base/clock.h"
#include "base/hash.h"
#include "runtime/class_stack.h"

static struct profile *profile_of(const struct accounting *accounting)
{
	return accounting->stacks->names->profile;
}

static struct wait_site marker_site(struct accounting *accounting, const char *marker)
{
	uint32_t frame = profile_add_marker(profile_of(accounting), marker);
	return (struct wait_site){stacks_push(accounting->stacks, 0, frame), .state = STATE_OTHER};
}

static enum thread_state state_at(struct accounting *accounting, uint32_t stack)
{
	union map_value *known = map_insert(&accounting->states, stack);
	known->number = known->number ?: state_of_wait(profile_of(accounting), stack) + 1;
	return known->number - 1;
}

static struct wait_site classify(struct accounting *accounting, const struct thread *thread,
				 uint32_t stack)
{
	const uint64_t known = 1, idle = 2, state_shift = 2;
	uint64_t key = hash_seeded(thread->name.text, strlen(thread->name.text), stack);
	union map_value *verdict = map_insert(&accounting->sites, key);
	if (!verdict->number) {
		const struct profile *profile = profile_of(accounting);
		verdict->number = known | state_at(accounting, stack) << state_shift |
				  (state_is_idle(profile, stack, thread->name.text) ? idle : 0);
	}
	return (struct wait_site){stack, .state = verdict->number >> state_shift,
				  .idle = verdict->number & idle};
}

// What is paid, and when it ended.
struct payment {
	enum timeline timeline;
	uint64_t length_ns;
	uint64_t ended_ns;
	uint64_t count;
};

static void emit(struct accounting *accounting, struct thread *thread, struct payment payment,
		 struct wait_site site)
{
	enum thread_state state = site.state;
	if (payment.timeline == TIMELINE_RUNNING)
		state = STATE_RUNNING;
	else if (payment.timeline == TIMELINE_SHORT_RUNNABLE ||
		 payment.timeline == TIMELINE_LONG_RUNNABLE)
		state = STATE_RUNNABLE;
	bool idle = site.idle && state != STATE_RUNNING && state != STATE_RUNNABLE;
	uint64_t began_ns = payment.ended_ns - MIN(payment.length_ns, payment.ended_ns);
	struct sample sample = {
		.time_ns = MAX(began_ns, accounting->window_start_ns) + accounting->to_unix_ns,
		.count = payment.count,
		.weight = payment.length_ns,
		.labels = thread_labels_in(accounting->threads, thread, state, idle),
	};
	VEC_FOREACH(trigger, accounting->triggers) {
		const struct event_descriptor *event = trigger->descriptor;
		bool names_lock = event->traits & TRAIT_NAMES_LOCK;
		if (!(event->states & 1u << state) || (names_lock && !site.lock))
			continue;
		sample.event = trigger->index;
		sample.stack = names_lock ? stack_end_in_class(profile_of(accounting), site.stack,
							       site.lock, false)
					  : site.stack;
		profile_add_sample(profile_of(accounting), sample);
	}
}

// Pays what is unpaid of a timeline up to `end_ns`.
static void pay_up_to(struct accounting *accounting, struct thread *thread, uint64_t end_ns,
		      struct payment payment, struct wait_site site)
{
	uint64_t *attributed_ns = &thread->attributed_ns[payment.timeline];
	if (end_ns <= *attributed_ns)
		return;
	payment.length_ns = end_ns - *attributed_ns;
	*attributed_ns = end_ns;
	emit(accounting, thread, payment, site);
}

// Whatever BPF sampled before `end_ns` and we have not heard of was lost on the way.
static void write_off(struct accounting *accounting, struct thread *thread, enum timeline timeline,
		      uint64_t end_ns, uint64_t now_ns)
{
	if (end_ns > thread->attributed_ns[timeline])
		pay_up_to(accounting, thread, end_ns,
			  (struct payment){timeline, .ended_ns = now_ns},
			  marker_site(accounting, MARKER_LOST));
}

static void pay_stretch(struct accounting *accounting, struct thread *thread,
			const struct time_interval *stretch, uint64_t ended_ns,
			struct wait_site site)
{
	if (!stretch->length_ns || !site.stack || stretch->timeline >= TIMELINE_COUNT)
		return;
	enum timeline timeline = stretch->timeline;
	write_off(accounting, thread, timeline, stretch->end_ns - stretch->length_ns, ended_ns);
	pay_up_to(accounting, thread, stretch->end_ns,
		  (struct payment){timeline, .ended_ns = ended_ns, .count = 1}, site);
	thread->last[timeline] = site;
}

void accounting_add_running(struct accounting *accounting, struct thread *thread,
			    const struct sample_message *sample, uint32_t stack)
{
	pay_stretch(accounting, thread, &sample->intervals[0], sample->header.time_ns,
		    (struct wait_site){.stack = stack});
}

void accounting_add_wait(struct accounting *accounting, struct process *process,
			 struct thread *thread, const struct sample_message *sample, uint32_t stack)
{
	uint64_t ended_ns = sample->header.time_ns;
	struct wait_site site = {0};
	// The earlier walk had a live process to name its frames by, which this one may not have
	// had.
	if (sample->since_ns == thread->open_since_ns && thread->open_walked_ns < ended_ns) {
		site = thread->open_site;
	} else if (stack) {
		site = classify(accounting, thread, stack);
		struct runtime *runtime = process->runtime;
		if (RUNTIME_HAS(runtime, classify_wait))
			runtime->type->classify_wait(runtime, sample->runtime_wait, sample->klass,
						     profile_of(accounting), &site);
	}

	const struct time_interval *blocked = &sample->intervals[0],
				   *runnable = &sample->intervals[1];
	pay_stretch(accounting, thread, runnable, ended_ns, site);
	if (sample->has_waker && site.stack)
		site.stack = stacks_add_waker(accounting->stacks, site.stack, sample->waker);
	if (runnable->timeline == TIMELINE_LONG_RUNNABLE)
		ended_ns -= runnable->length_ns;
	pay_stretch(accounting, thread, blocked, ended_ns, site);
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
							  profile_of(accounting),
							  &thread->open_site);
		thread->open_since_ns = wait->since_ns;
		thread->open_walked_ns = now_ns;
	}
	if (RUNTIME_HAS(runtime, cache_reads))
		runtime->type->cache_reads(runtime, false);
}

// Time that no sample covers goes to the last sample of its kind, or of the nearest kind.
static struct wait_site last_site(struct accounting *accounting, const struct thread *thread,
				  enum timeline timeline)
{
	if (thread->last[timeline].stack)
		return thread->last[timeline];
	for (int other = TIMELINE_SHORT_BLOCKED;
	     timeline != TIMELINE_RUNNING && other < TIMELINE_COUNT; other++)
		if (thread->last[other].stack)
			return thread->last[other];
	return marker_site(accounting, MARKER_UNSAMPLED);
}

void accounting_flush(struct accounting *accounting, struct thread *thread,
		      const struct thread_report *report)
{
	uint64_t now_ns = report->header.time_ns;
	const uint64_t open_ns[TIMELINE_COUNT] = {
		[TIMELINE_LONG_BLOCKED] = report->open_blocked_ns,
		[TIMELINE_LONG_RUNNABLE] = report->open_runnable_ns,
	};
	for (enum timeline timeline = 0; timeline < TIMELINE_COUNT; timeline++) {
		const struct timeline_position *position = &report->timelines[timeline];
		write_off(accounting, thread, timeline, position->sampled_ns, now_ns);
		uint64_t end_ns = position->total_ns + open_ns[timeline];
		if (end_ns <= thread->attributed_ns[timeline])
			continue;
		// The same start as when it was walked means that the thread has not run since.
		bool walked = open_ns[timeline] && report->since_ns == thread->open_since_ns;
		pay_up_to(accounting, thread, end_ns,
			  (struct payment){timeline, .ended_ns = now_ns, .count = walked},
			  walked ? thread->open_site : last_site(accounting, thread, timeline));
	}
}

void accounting_forget(struct accounting *accounting)
{
	map_clear(&accounting->sites);
	map_clear(&accounting->states);
}
