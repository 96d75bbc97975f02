#include "capture/process/process.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/procfs.h"
#include "base/text.h"
#include "capture/process/mappings.h"
#include "profile/model/copy.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>

// A process that has ended still runs in the kernel for a moment, and is sampled there.
#define LINGER_NS NS_PER_S
#define MAX_GENERATIONS 16

void process_schedule_update(struct processes *all, struct process *process)
{
	if (!process->update_scheduled)
		VEC_PUSH(&all->pending, process->facts.pid);
	process->update_scheduled = true;
}

static void forget_image(struct processes *all, struct process *process)
{
	mappings_clear(all, process);
	if (process->runtime && process->runtime->context_config)
		bpf_map_delete_elem(all->contexts_fd, &process->facts.pid);
	runtime_release(TAKE(process->runtime));
	runtime_release(TAKE(process->fallback));
	profile_destroy(TAKE(process->facts.properties));
	process->image = process->scanned_ns = process->facts.labels = 0;
}

static void remove_process(struct processes *all, struct process *process)
{
	forget_image(all, process);
	root_release(&all->binaries, process->root);
	map_remove(&all->by_pid, process->facts.pid);
	free(process);
}

static struct process *add_process(struct processes *all, pid_t pid)
{
	struct process *earlier = processes_find(all, pid);
	if (earlier)
		remove_process(all, earlier);
	struct process *process = xcalloc(1, sizeof(*process));
	process->facts.pid = pid;
	map_insert(&all->by_pid, pid)->pointer = process;
	return process;
}

static void set_name(struct process *process, const char *name)
{
	snprintf(process->facts.name, sizeof(process->facts.name), "%.*s", (int)strcspn(name, "\n"),
		 name);
	process->facts.labels = 0;
}

// A process that has gone already keeps the root that it inherited.
static void open_root(struct processes *all, struct process *process)
{
	struct root *root = binaries_open_root(&all->binaries, process->facts.pid);
	if (!root)
		return;
	root_release(&all->binaries, process->root);
	process->root = root;
}

static struct process *read_process(struct processes *all, pid_t pid)
{
	struct process *process = add_process(all, pid);
	CLEANUP(free) char *name = file_try_read("/proc/%d/comm", pid);
	set_name(process, name ?: MARKER_UNKNOWN);
	open_root(all, process);
	mappings_scan(all, process);
	return process;
}

static void publish_contexts(const struct processes *all, const struct process *process)
{
	if (!process->runtime || !process->runtime->context_config)
		return;
	// If the map is full, this process's samples count as having unreadable contexts.
	struct process_contexts value = {process->image, *process->runtime->context_config};
	bpf_map_update_elem(all->contexts_fd, &process->facts.pid, &value, BPF_ANY);
	*all->has_contexts = true;
}

struct process *processes_get(struct processes *all, pid_t pid, uint64_t image)
{
	struct process *process = processes_find(all, pid) ?: read_process(all, pid);
	if (process->image != image) {
		process->image = image;
		publish_contexts(all, process);
		process->outdated = true;
		process_schedule_update(all, process);
	}
	return process;
}

// Of Smolder's own libraries, the child's next program is likely to use only these two.
void processes_await_exec(struct processes *all, pid_t pid)
{
	struct process *process = read_process(all, pid);
	process->changed = false;
	VEC_FOREACH(mapping, &process->mappings)
		if (text_matches_any(text_basename(mapping->region.path),
				     (const char *const[]){"libc.so*", "ld-linux*", NULL}))
			mappings_load_at(all, process, mapping->region.start);
}

static void describe_runtime(struct processes *all, struct process *process)
{
	if (!RUNTIME_HAS(process->runtime, describe))
		return;
	profile_destroy(process->facts.properties);
	process->facts.properties = profile_create(RESOLUTION_NONE);
	process->runtime->type->describe(process->runtime, process->facts.properties);
	profile_merge_header(all->notes, process->facts.properties);
	// Its warnings are for this window only.
	profile_restart(process->facts.properties);
}

static void apply_fork(struct processes *all, const struct change *change)
{
	const struct process *parent = processes_find(all, change->parent);
	struct process *known = processes_find(all, change->pid);
	// The process was read from /proc after this fork, so its record is newer than the change.
	if (known && known->scanned_ns > change->time_ns)
		return;
	if (!parent || parent->ended_ns) {
		if (known)
			remove_process(all, known); // an unrelated process has reused its pid
		return;
	}
	struct process *child = add_process(all, change->pid);
	set_name(child, parent->facts.name);
	child->root = root_share(parent->root);
	child->forked = true;
	child->parent = parent->facts.pid;
	mappings_inherit(all, child, parent);
	child->runtime = runtime_fork(parent->runtime, change->pid);
	if (child->runtime) {
		child->changed = true;
		describe_runtime(all, child);
	}
}

void processes_apply(struct processes *all, const struct change *change)
{
	if (change->type == CHANGE_FORK) {
		apply_fork(all, change);
		return;
	}
	struct process *process = processes_find(all, change->pid);
	if (!process || process->ended_ns)
		return;
	if (change->type == CHANGE_MAP) {
		mappings_add(all, process, &change->region);
		return;
	}
	if (change->type == CHANGE_EXEC) {
		forget_image(all, process);
		process->forked = false;
		open_root(all, process);
	}
	set_name(process, change->name);
}

static struct runtime *create_runtime(const struct processes *all, const struct process *process,
				      const struct runtime_type *type)
{
	return runtime_create(type,
			      &(struct runtime_process){
				      .pid = process->facts.pid,
				      .root_fd = process->root ? process->root->fd : -1,
				      .lines = all->options->lines || all->options->runtime_lines,
				      .options = all->options->runtime,
			      });
}

static void find_runtime(const struct processes *all, struct process *process)
{
	VEC_FOREACH(mapping, &process->mappings) {
		const struct runtime_type *type =
			runtime_recognise(text_basename(mapping->region.path));
		if (!type || !runtime_outranks(type, process->runtime))
			continue;
		process->outdated |= process->runtime != NULL;
		runtime_release(process->runtime);
		process->runtime = create_runtime(all, process, type);
	}
}

struct runtime *process_fallback(struct processes *all, struct process *process)
{
	if (!process->fallback)
		process->fallback = create_runtime(all, process, runtime_fallback());
	return process->fallback;
}

void process_find_contexts(struct processes *all, struct process *process, uint64_t time_ns)
{
	struct runtime *runtime = process->runtime;
	if (!RUNTIME_HAS(runtime, find_contexts) || !runtime_is_walked(runtime) ||
	    process->ended_ns ||
	    !recheck_is_due(&process->context_search, all->options->policy, time_ns))
		return;
	bool has_changed = runtime->type->find_contexts(runtime, all->notes);
	if (has_changed)
		publish_contexts(all, process);
	recheck_note(&process->context_search, clock_monotonic_ns(), has_changed);
}

void process_poll_runtime(struct processes *all, struct process *process)
{
	// A forked child has its parent's mappings until it calls exec, but not every runtime.
	if (process->changed && !process->forked)
		find_runtime(all, process);
	struct runtime *runtime = process->runtime;
	bool was_dormant = runtime_is_dormant(runtime);
	if ((!runtime_is_starting(runtime) && !was_dormant) || process->ended_ns)
		return;
	uint64_t before = hash_bytes(&runtime->config, sizeof(runtime->config));
	CLEANUP(error_destroy) struct error *err = runtime->type->configure(runtime, all->notes);
	all->failure = all->failure ?: TAKE(err);
	bool goes_on_waiting = runtime->starting || (was_dormant && runtime->dormant);
	if (goes_on_waiting && hash_bytes(&runtime->config, sizeof(runtime->config)) == before)
		return;
	process->outdated = process->changed = true;
	process->runtime_changed_ns = clock_monotonic_ns();
	describe_runtime(all, process);
}

void processes_restart_notes(struct processes *all)
{
	profile_destroy(all->notes);
	all->notes = profile_create(RESOLUTION_NONE);
	MAP_FOREACH(entry, &all->by_pid) {
		const struct process *process = entry->value.pointer;
		if (process->facts.properties && !process->ended_ns)
			profile_merge_header(all->notes, process->facts.properties);
	}
}

void processes_request_names(struct processes *all, enum recording_stage stage)
{
	MAP_FOREACH(entry, &all->by_pid) {
		struct process *process = entry->value.pointer;
		struct runtime *runtime = process->runtime, *fallback = process->fallback;
		if (!process->ended_ns && RUNTIME_HAS(runtime, request_names) &&
		    runtime->type->request_names(runtime, stage, all->notes) && fallback)
			fallback->type->code_generation(fallback, UINT64_MAX);
	}
}

void processes_update(struct processes *all, void (*on_change)(void *, struct process *),
		      void *context)
{
	CLEANUP(vec_free) struct u32_vec pids = all->pending;
	all->pending = (struct u32_vec){0};
	VEC_FOREACH(pid, &pids) {
		struct process *process = processes_find(all, (pid_t)*pid);
		if (!process || process->ended_ns)
			continue;
		process->update_scheduled = false;
		process_poll_runtime(all, process);
		if (process->changed && (!all->options->target.all || process->runtime))
			mappings_want_likely(process);
		if (process->awaits_tables)
			mappings_load_wanted(all, process);
		if (process->image && process->outdated &&
		    (process->tables || process->runtime || !all->options->target.all))
			mappings_publish(all, process);
		if (process->changed) {
			process_find_contexts(all, process, clock_monotonic_ns());
			process->changed = false; // an event that wants another visit sets it again
			on_change(context, process);
		}
		if (runtime_is_starting(process->runtime) || process->awaits_tables)
			process_schedule_update(all, process);
	}
}

void process_mark_ended(struct process *process)
{
	process->ended_ns = process->ended_ns ?: clock_monotonic_ns();
}

void processes_sweep(struct processes *all, uint64_t now_ns)
{
	CLEANUP(vec_free) VEC(struct process *) over = {0};
	MAP_FOREACH(entry, &all->by_pid) {
		struct process *process = entry->value.pointer;
		// The message about a process's end is lost when the ring is full.
		if (!process->ended_ns && kill(process->facts.pid, 0) != 0 && errno == ESRCH)
			process_mark_ended(process);
		if (process->ended_ns && process->ended_ns + LINGER_NS < now_ns)
			VEC_PUSH(&over, process);
	}
	VEC_FOREACH(process, &over)
		remove_process(all, *process);
	binaries_sweep(&all->binaries, now_ns);
}

static pid_t nearest_living(const struct processes *all, const struct process *process)
{
	for (int generation = 0; generation < MAX_GENERATIONS; generation++) {
		const struct process *parent = processes_find(all, process->parent);
		// A zombie has a pid, but no program.
		char link[32];
		snprintf(link, sizeof(link), "/proc/%d/exe", procfs_living_id(process->facts.pid));
		if (!parent || readlink(link, &(char){0}, 1) > 0)
			break;
		process = parent;
	}
	return procfs_living_id(process->facts.pid);
}

uint32_t process_labels(struct processes *all, struct process *process, struct profile *profile)
{
	struct process_facts *facts = &process->facts;
	if (facts->labels)
		return facts->labels;
	CLEANUP(free) char *pid = xasprintf("%d", facts->pid);
	facts->labels = profile_set_label(profile, 0, LABEL_PROCESS, facts->name);
	facts->labels = profile_set_label(profile, facts->labels, LABEL_PID, pid);
	if (all->options->policy->reports_throttling)
		quotas_watch(&all->quotas, facts);
	if (!all->options->label_process)
		return facts->labels;
	// A process that ends while it is being read looks as if it had no environment.
	uint32_t labels = 0;
	pid_t living = nearest_living(all, process);
	for (int attempt = 0; attempt < 3 && (!attempt || living != facts->living_pid); attempt++) {
		facts->living_pid = living;
		labels = all->options->label_process(all->options->context, facts, profile);
		living = nearest_living(all, process);
	}
	return facts->labels = labels;
}

size_t processes_count(const struct processes *all)
{
	size_t count = 0;
	MAP_FOREACH(entry, &all->by_pid)
		count += !((const struct process *)entry->value.pointer)->ended_ns;
	return count;
}

void processes_clear(struct processes *all)
{
	while (all->by_pid.count)
		remove_process(all, map_next(&all->by_pid, NULL)->value.pointer);
	map_clear(&all->by_pid);
	VEC_FREE(&all->pending);
	quotas_clear(&all->quotas);
	binaries_clear(&all->binaries);
	error_destroy(all->failure);
}
