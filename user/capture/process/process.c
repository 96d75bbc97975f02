#include "capture/process/process.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "capture/process/mappings.h"

#include <errno.h>
#include <signal.h>

// A process that has ended still runs in the kernel for a moment, and is sampled there.
#define LINGER_NS NS_PER_S
#define MAX_GENERATIONS 16

void process_schedule_update(struct processes *all, struct process *process)
{
	if (!all->pending.count ||
	    all->pending.items[all->pending.count - 1] != (uint32_t)process->pid)
		VEC_PUSH(&all->pending, process->pid);
}

static void forget_image(struct processes *all, struct process *process)
{
	mappings_clear(all, process);
	java_destroy(TAKE(process->java));
	jit_release(TAKE(process->jit));
	process->hotspot = (struct hotspot_config){0};
	process->java_starting = process->asked_for_map = false;
	process->image = process->scanned_ns = process->labels = 0;
}

static void remove_process(struct processes *all, struct process *process)
{
	forget_image(all, process);
	root_release(&all->binaries, process->root);
	map_remove(&all->by_pid, process->pid);
	free(process);
}

static struct process *add_process(struct processes *all, pid_t pid)
{
	struct process *earlier = processes_find(all, pid);
	if (earlier)
		remove_process(all, earlier);
	struct process *process = xcalloc(1, sizeof(*process));
	process->pid = pid;
	map_insert(&all->by_pid, pid)->pointer = process;
	return process;
}

static void set_name(struct process *process, const char *name)
{
	snprintf(process->name, sizeof(process->name), "%.*s", (int)strcspn(name, "\n"), name);
	process->labels = 0;
}

// A process that has gone already keeps the root that it inherited.
static void open_root(struct processes *all, struct process *process)
{
	struct root *root = binaries_open_root(&all->binaries, process->pid);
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

struct process *processes_get(struct processes *all, pid_t pid, uint64_t image)
{
	struct process *process = processes_find(all, pid) ?: read_process(all, pid);
	if (process->image != image) {
		process->image = image;
		process->outdated = true;
		process_schedule_update(all, process);
	}
	return process;
}

// Of our own libraries, its next program is likely to have only these two.
void processes_await_exec(struct processes *all, pid_t pid)
{
	struct process *process = read_process(all, pid);
	process->changed = false;
	VEC_FOREACH(mapping, &process->mappings)
		if (text_matches_any(text_basename(mapping->region.path),
				     (const char *const[]){"libc.so*", "ld-linux*", NULL}))
			mappings_load_at(all, process, mapping->region.start);
}

static void apply_fork(struct processes *all, const struct change *change)
{
	const struct process *parent = processes_find(all, change->parent);
	struct process *known = processes_find(all, change->pid);
	// It was read from /proc after this fork, so what we have is newer.
	if (known && known->scanned_ns > change->time_ns)
		return;
	if (!parent || parent->ended_ns) {
		if (known)
			remove_process(all, known); // its pid has gone to a stranger
		return;
	}
	struct process *child = add_process(all, change->pid);
	set_name(child, parent->name);
	child->root = root_share(parent->root);
	child->forked = true;
	child->parent = parent->pid;
	mappings_inherit(all, child, parent);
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

static bool has_libjvm(const struct process *process)
{
	VEC_FOREACH(mapping, &process->mappings)
		if (text_equals(text_basename(mapping->region.path), "libjvm.so"))
			return true;
	return false;
}

static void give_up_on_java(struct processes *all, struct process *process, struct error *err)
{
	process->java_starting = false;
	process->hotspot = (struct hotspot_config){0};
	err = error_wrap(err, "cannot walk the Java frames of pid %d", process->pid);
	if (kill(process->pid, 0) != 0 && errno == ESRCH) {
		error_destroy(err);
	} else if (all->options->java == JAVA_VM && !all->failure) {
		all->failure = error_hint(
			err, "`--java auto` falls back on frame pointers and a perf map");
	} else {
		profile_warn(all->notes, "%s; using frame pointers and its perf map instead",
			     err->message);
		error_destroy(err);
	}
}

void process_poll_java(struct processes *all, struct process *process)
{
	// The child of a JVM has its mappings until it calls exec, but is none itself.
	if (!process->java && process->changed && !process->forked && has_libjvm(process)) {
		process->java = java_create(process->pid, all->options->lines);
		process->java_starting = all->options->java != JAVA_PERFMAP;
	}
	if (!process->java_starting || process->ended_ns)
		return;
	uint64_t before = hash_bytes(&process->hotspot, sizeof(process->hotspot));
	struct error *err =
		java_configure(process->java, &process->hotspot, &process->java_starting);
	if (err)
		give_up_on_java(all, process, err);
	if (process->java_starting &&
	    hash_bytes(&process->hotspot, sizeof(process->hotspot)) == before)
		return;
	process->outdated = process->changed = true;
	process->java_known_ns = clock_monotonic_ns();
	if (process_walks_java(process))
		java_describe(process->java, all->notes);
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
		process_poll_java(all, process);
		if (process->changed && (!all->options->target.all || process->java))
			mappings_load_likely(all, process);
		if (process->image && process->outdated &&
		    (process->tables || process->java || !all->options->target.all))
			mappings_publish(all, process);
		if (process->changed) {
			process->changed = false; // an event that wants another visit sets it again
			on_change(context, process);
		}
		if (process->java_starting)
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
		// The news of its end is lost when the ring is full.
		if (!process->ended_ns && kill(process->pid, 0) != 0 && errno == ESRCH)
			process_mark_ended(process);
		if (process->ended_ns && process->ended_ns + LINGER_NS < now_ns)
			VEC_PUSH(&over, process);
	}
	VEC_FOREACH(process, &over)
		remove_process(all, *process);
	binaries_sweep(&all->binaries, now_ns);
}

pid_t processes_nearest_living(const struct processes *all, const struct process *process)
{
	for (int generation = 0; generation < MAX_GENERATIONS; generation++) {
		const struct process *parent = processes_find(all, process->parent);
		// A zombie has a pid, but no program.
		char link[32];
		snprintf(link, sizeof(link), "/proc/%d/exe", process->pid);
		if (!parent || readlink(link, &(char){0}, 1) > 0)
			break;
		process = parent;
	}
	return process->pid;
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
	binaries_clear(&all->binaries);
	error_destroy(all->failure);
}
