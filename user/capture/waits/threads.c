#include "capture/waits/threads.h"

#include "base/alloc.h"
#include "profile/model/spelling.h"

#include <sched.h>
#include <string.h>

// A thread that has ended keeps its last policy.
static void update_policy(struct thread *thread, pid_t tid)
{
	static const char *const names[] = {
		[SCHED_OTHER] = "SCHED_OTHER", [SCHED_FIFO] = "SCHED_FIFO",
		[SCHED_RR] = "SCHED_RR",       [SCHED_BATCH] = "SCHED_BATCH",
		[SCHED_IDLE] = "SCHED_IDLE",   [SCHED_DEADLINE] = "SCHED_DEADLINE"};
	size_t policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;
	if (policy >= ARRAY_SIZE(names) || names[policy] == thread->policy)
		return;
	thread->policy = names[policy];
	thread->labels = 0;
}

static uint32_t label_thread(struct profile *profile, uint32_t labels, uint32_t tid,
			     const char *name)
{
	char number[16];
	snprintf(number, sizeof(number), "%u", tid);
	labels = profile_set_label(profile, labels, LABEL_TID, number);
	return profile_set_label(profile, labels, LABEL_THREAD, name);
}

static uint32_t label_pool(struct profile *profile, uint32_t labels, const char *name)
{
	CLEANUP(free) char *pool = spelling_pool(name);
	return profile_set_label(profile, labels, LABEL_POOL, pool);
}

struct thread *threads_get(struct threads *threads, struct process *process,
			   const struct thread_identity *identity,
			   const union runtime_thread *runtime_thread, uint64_t now_ns)
{
	struct thread *thread = map_get(&threads->by_tid, identity->tid);
	if (!thread || thread->pid != process->facts.pid) {
		threads_remove(threads, (pid_t)identity->tid);
		thread = xcalloc(1, sizeof(*thread));
		thread->pid = process->facts.pid;
		map_insert(&threads->by_tid, identity->tid)->pointer = thread;
	}
	if (thread->image != process->image) {
		thread->image = process->image;
		memset(thread->last, 0, sizeof(thread->last));
	}
	thread->seen = true;
	thread->request = identity->request;
	const struct capture_options *options = threads->names->processes->options;
	if (thread_name_update(&thread->name, options->policy, process->runtime, identity,
			       runtime_thread, now_ns))
		thread->labels = 0;
	if (options->policies)
		update_policy(thread, (pid_t)identity->tid);

	uint32_t base = process_labels(threads->names->processes, process, threads->names->profile);
	if (!thread->labels || thread->process_labels != base) {
		struct profile *profile = threads->names->profile;
		thread->process_labels = base;
		thread->labels =
			options->policy->pools_threads && !options->requests
				? label_pool(profile, base, thread->name.text)
				: label_thread(profile, base, identity->tid, thread->name.text);
		if (thread->policy)
			thread->labels = profile_set_label(profile, thread->labels, LABEL_SCHED,
							   thread->policy);
		memset(thread->by_state, 0, sizeof(thread->by_state));
	}
	return thread;
}

uint32_t thread_labels_in(struct threads *threads, struct thread *thread, enum thread_state state,
			  bool idle)
{
	uint32_t *labels = &thread->by_state[state][idle];
	if (!*labels) {
		struct profile *profile = threads->names->profile;
		*labels =
			profile_set_label(profile, thread->labels, LABEL_STATE, state_name(state));
		if (idle)
			*labels = profile_set_label(profile, *labels, LABEL_IDLE, "true");
	}
	return *labels;
}

void threads_remove(struct threads *threads, pid_t tid)
{
	struct thread *thread = map_get(&threads->by_tid, tid);
	if (!thread)
		return;
	map_remove(&threads->by_tid, tid);
	VEC_FREE(&thread->unfinished.parts);
	free(thread->name.text);
	free(thread);
}

void threads_sweep(struct threads *threads)
{
	CLEANUP(vec_free) struct u32_vec gone = {0};
	MAP_FOREACH(entry, &threads->by_tid) {
		struct thread *thread = entry->value.pointer;
		if (!thread->seen)
			VEC_PUSH(&gone, entry->key);
		thread->seen = false;
	}
	VEC_FOREACH(tid, &gone)
		threads_remove(threads, (pid_t)*tid);
}

void wait_site_move(struct wait_site *site, struct copier *copier)
{
	site->stack = copier_stack(copier, site->stack);
	site->lock = copier_frame(copier, site->lock);
	site->peer = copier_string(copier, site->peer);
	site->holder = copier_string(copier, site->holder);
	site->virtual_name = copier_string(copier, site->virtual_name);
}

void threads_move(struct threads *threads, struct copier *copier)
{
	MAP_FOREACH(entry, &threads->by_tid) {
		struct thread *thread = entry->value.pointer;
		thread->labels = 0;
		thread->ended_wait = (struct ended_wait){0};
		wait_site_move(&thread->unfinished.site, copier);
		wait_site_move(&thread->open_site, copier);
		thread->open_context.labels = copier_labels(copier, thread->open_context.labels);
		for (int timeline = 0; timeline < TIMELINE_COUNT; timeline++)
			wait_site_move(&thread->last[timeline], copier);
	}
}

void threads_clear(struct threads *threads)
{
	threads_sweep(threads);
	threads_sweep(threads);
	map_clear(&threads->by_tid);
}
