#include "capture/waits/portion.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "profile/model/distribution.h"
#include "runtime/class_stack.h"

// Returns the stack that the event gives to time in this state, or 0 if it does not cover that
// time.
static uint32_t stack_in_event(struct accounting *accounting, const struct trigger *trigger,
			       enum thread_state state, struct wait_site site)
{
	if (!event_covers(trigger->descriptor, state))
		return 0;
	if (!(trigger->descriptor->traits & TRAIT_NAMES_LOCK))
		return site.stack;
	return site.lock ? stack_end_in_class(accounting_profile(accounting), site.stack, site.lock,
					      false)
			 : 0;
}

// Returns whether any event took the sample. `covered_as` is the state that decides which events
// do.
static bool add_to_events(struct accounting *accounting, struct sample sample,
			  enum thread_state covered_as, struct wait_site site,
			  struct found_context context, uint64_t request)
{
	bool taken = false;
	VEC_FOREACH(trigger, accounting->triggers) {
		sample.stack = stack_in_event(accounting, trigger, covered_as, site);
		if (!sample.stack)
			continue;
		sample.event = trigger->index;
		sample.context = contexts_use(accounting->contexts, context, sample.count ?: 1);
		if (site.holder_tid && state_is_blocked(covered_as)) {
			CLEANUP(free) char *tid = xasprintf("%u", site.holder_tid);
			sample.context = profile_set_label(accounting_profile(accounting),
							   sample.context, LABEL_HOLDER_TID, tid);
		}
		if (!requests_take_sample(accounting->requests, request, &sample))
			profile_add_sample(accounting_profile(accounting), sample);
		taken = true;
	}
	return taken;
}

static struct sample sample_of(const struct accounting *accounting, struct portion portion,
			       uint32_t labels)
{
	uint64_t began_ns = portion.ended_ns - MIN(portion.length_ns, portion.ended_ns);
	return (struct sample){
		.time_ns = MAX(began_ns, accounting->window_start_ns) + accounting->to_unix_ns,
		.count = portion.count,
		.weight = portion.length_ns,
		.labels = labels,
	};
}

// `key` must be a constant, and `value` is a string id or 0.
static uint32_t with_label(struct accounting *accounting, uint32_t labels, const char *key,
			   uint32_t value)
{
	if (!value)
		return labels;
	struct profile *profile = accounting_profile(accounting);
	const uint64_t parts[] = {labels, (uintptr_t)key, value};
	union map_value *known = map_insert(&accounting->labels, hash_bytes(parts, sizeof(parts)));
	if (!known->number)
		known->number =
			profile_set_label(profile, labels, key, profile_string(profile, value));
	return known->number;
}

static enum thread_state state_of(struct portion portion, struct wait_site site)
{
	if (portion.timeline == TIMELINE_RUNNING)
		return STATE_RUNNING;
	if (portion.timeline == TIMELINE_SHORT_RUNNABLE ||
	    portion.timeline == TIMELINE_LONG_RUNNABLE)
		return portion.throttled ? STATE_THROTTLED : STATE_RUNNABLE;
	return site.state;
}

static uint32_t labels_of(struct accounting *accounting, struct thread *thread,
			  struct portion portion, struct wait_site site)
{
	enum thread_state state = state_of(portion, site);
	bool is_blocked = state_is_blocked(state);
	uint32_t labels = site.virtual_thread
				  ? virtual_labels_make(&accounting->virtual_labels,
							accounting_profile(accounting),
							thread->process_labels, &site, state, true)
				  : thread_labels_in(accounting->threads, thread, state,
						     site.idle && is_blocked);
	if (!is_blocked)
		return with_label(accounting, labels, LABEL_CPU_QUOTA, portion.cpu_quota);
	labels = with_label(accounting, labels, LABEL_HOLDER, site.holder);
	return with_label(accounting, labels, LABEL_PEER, site.peer);
}

void portion_add(struct accounting *accounting, struct thread *thread, struct portion portion,
		 struct wait_site site)
{
	if (!portion.length_ns)
		return;
	uint32_t labels = labels_of(accounting, thread, portion, site);
	uint64_t request = site.virtual_thread
				   ? requests_of_virtual_thread(accounting->requests, thread->pid,
								site.virtual_thread)
				   : thread->request;
	add_to_events(accounting, sample_of(accounting, portion, labels), state_of(portion, site),
		      site, portion.context, request);
}

static bool is_counted(const struct accounting *accounting, enum thread_state state,
		       struct wait_site site, struct duration duration)
{
	return duration.count && duration.length_ns &&
	       (!site.idle || !state_is_blocked(state) || accounting->counts_idle_waits);
}

// Events whose stacks are the same share a row.
static void add_to_distributions(struct accounting *accounting, enum thread_state state,
				 struct wait_site site, uint32_t labels, struct duration duration)
{
	bool has_own_stack = false;
	VEC_FOREACH(trigger, accounting->triggers) {
		uint32_t stack = stack_in_event(accounting, trigger, state, site);
		if (!stack || (stack == site.stack && has_own_stack))
			continue;
		has_own_stack |= stack == site.stack;
		struct distribution *row = profile_add_duration(
			accounting_profile(accounting), DISTRIBUTION_WAITS, stack, labels,
			duration.began_ns + accounting->to_unix_ns, duration.length_ns,
			duration.count);
		if (row)
			row->estimated |= duration.estimated;
	}
}

void portion_count_wait(struct accounting *accounting, struct thread *thread,
			struct portion portion, struct wait_site site, struct duration duration)
{
	enum thread_state state = state_of(portion, site);
	if (is_counted(accounting, state, site, duration))
		add_to_distributions(accounting, state, site,
				     labels_of(accounting, thread, portion, site), duration);
}

void portion_add_uncounted(struct accounting *accounting, struct thread *thread,
			   struct portion portion, struct wait_site site)
{
	uint32_t labels = thread_labels_in(accounting->threads, thread, STATE_OTHER, false);
	if (!add_to_events(accounting, sample_of(accounting, portion, labels), STATE_RUNNING, site,
			   portion.context, 0))
		return;
	accounting->uncounted_ns += portion.length_ns;
	profile_add_loss(accounting_profile(accounting), "CPU taken by a hypervisor or interrupts",
			 accounting->uncounted_ns / accounting->interval_ns);
	accounting->uncounted_ns %= accounting->interval_ns;
}

void portion_add_unmounted(struct accounting *accounting, const struct unmounted_time *time)
{
	struct wait_site site = time->site;
	uint32_t labels =
		virtual_labels_make(&accounting->virtual_labels, accounting_profile(accounting),
				    time->process_labels, &site, site.state, false);
	struct portion portion = {.length_ns = time->until_ns - time->since_ns,
				  .ended_ns = time->until_ns,
				  .count = time->seen};
	struct sample sample = sample_of(accounting, portion, labels);
	sample.weight *= time->threads;
	struct found_context context = {.loss = time->has_contexts ? LOSS_CONTEXT_UNMOUNTED : NULL};
	add_to_events(accounting, sample, site.state, site, context, time->request);
}
