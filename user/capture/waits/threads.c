#include "capture/waits/threads.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

// A Java thread that another thread renames keeps its kernel name, so we look again at times.
#define JAVA_NAME_LIFE_NS (5 * NS_PER_S)
#define CONTINUOUS_JAVA_NAME_LIFE_NS (60 * NS_PER_S)
// Until a new thread's Java object can be read.
#define JAVA_NAME_RETRY_NS (20 * NS_PER_MS)

static uint32_t set_number(struct profile *profile, uint32_t labels, const char *key, pid_t number)
{
	char text[16];
	snprintf(text, sizeof(text), "%d", number);
	return profile_set_label(profile, labels, key, text);
}

static uint32_t process_labels(struct names *names, struct process *process)
{
	if (process->labels)
		return process->labels;
	const struct capture_options *options = names->processes->options;
	uint32_t labels = profile_set_label(names->profile, 0, LABEL_PROCESS, process->name);
	labels = set_number(names->profile, labels, LABEL_PID, process->pid);
	if (options->label_process)
		labels = options->label_process(options->context, process->pid,
						processes_nearest_living(names->processes, process),
						names->profile, labels);
	return process->labels = labels;
}

static void update_name(struct thread *thread, struct process *process,
			const struct thread_identity *identity, uint64_t java_thread,
			uint64_t now_ns, uint64_t life_ns)
{
	bool renamed =
		!thread->name || strncmp(thread->comm, identity->comm, sizeof(thread->comm)) != 0;
	bool in_jvm = process_walks_java(process);
	if (java_thread && !thread->has_java_name)
		life_ns = JAVA_NAME_RETRY_NS;
	if (!renamed && (!in_jvm || now_ns < thread->named_ns + life_ns))
		return;
	memcpy(thread->comm, identity->comm, sizeof(thread->comm));
	thread->named_ns = now_ns;
	CLEANUP(free)
	char *name =
		in_jvm ? java_thread_name(process->java, java_thread, (pid_t)identity->inner_tid)
		       : NULL;
	// A thread or a JVM that is exiting can no longer be read, but has not changed its name.
	if (!name && (!renamed || (thread->has_java_name &&
				   strncmp(thread->name, identity->comm,
					   strnlen(identity->comm, sizeof(identity->comm))) == 0)))
		return;
	thread->has_java_name = name != NULL;
	name = name ?: xstrndup(identity->comm, sizeof(identity->comm));
	if (thread->name && text_equals(thread->name, name))
		return;
	free(thread->name);
	thread->name = TAKE(name);
	thread->labels = 0;
}

struct thread *threads_get(struct threads *threads, struct process *process,
			   const struct thread_identity *identity, uint64_t java_thread,
			   uint64_t now_ns)
{
	struct thread *thread = map_get(&threads->by_tid, identity->tid);
	if (!thread || thread->pid != process->pid) {
		threads_remove(threads, (pid_t)identity->tid);
		thread = xcalloc(1, sizeof(*thread));
		thread->pid = process->pid;
		map_insert(&threads->by_tid, identity->tid)->pointer = thread;
	}
	if (thread->image != process->image) {
		thread->image = process->image;
		memset(thread->last, 0, sizeof(thread->last));
	}
	thread->seen = true;
	update_name(thread, process, identity, java_thread, now_ns,
		    threads->names->processes->options->continuous ? CONTINUOUS_JAVA_NAME_LIFE_NS
								   : JAVA_NAME_LIFE_NS);

	uint32_t base = process_labels(threads->names, process);
	if (!thread->labels || thread->process_labels != base) {
		struct profile *profile = threads->names->profile;
		thread->process_labels = base;
		thread->labels = set_number(profile, base, LABEL_TID, (pid_t)identity->tid);
		thread->labels =
			profile_set_label(profile, thread->labels, LABEL_THREAD, thread->name);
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
	free(thread->name);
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

static void move_site(struct wait_site *site, struct copier *copier)
{
	site->stack = copier_stack(copier, site->stack);
	site->lock = copier_frame(copier, site->lock);
}

void threads_move(struct threads *threads, struct copier *copier)
{
	MAP_FOREACH(entry, &threads->by_tid) {
		struct thread *thread = entry->value.pointer;
		thread->labels = 0;
		move_site(&thread->open_site, copier);
		for (int timeline = 0; timeline < TIMELINE_COUNT; timeline++)
			move_site(&thread->last[timeline], copier);
	}
}

void threads_clear(struct threads *threads)
{
	threads_sweep(threads);
	threads_sweep(threads);
	map_clear(&threads->by_tid);
}
