#include "capture/pauses/pauses.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/pauses/late_thread.h"
#include "capture/process/mappings.h"
#include "profile/model/pause.h"
#include "runtime/probe.h"

#include <bpf/bpf.h>
#include <errno.h>

// A pause that the end of a recording cuts is worth a warning if it has lasted this long.
#define LONG_OPEN_PAUSE_NS NS_PER_S

struct watch {
	struct runtime *runtime; // a reference
	bool has_begun;
	struct late_samples late;
};

void pauses_choose(struct programs *programs, bool wanted)
{
	bool has_hook = programs_record_waits(programs);
	programs->rodata->settings.finds_pauses = has_hook || wanted;
	bpf_program__set_autoload(programs->progs.mark_pause_threads, has_hook || wanted);
	bpf_program__set_autoload(programs->progs.on_switch_for_pauses, !has_hook && wanted);
}

static struct processes *processes_of(const struct pauses *pauses)
{
	return pauses->accounting->stacks->names->processes;
}

static struct profile *profile_of(const struct pauses *pauses)
{
	return pauses->accounting->stacks->names->profile;
}

static void remove_watch(struct pauses *pauses, uint32_t pid)
{
	struct watch *watch = map_get(&pauses->by_pid, pid);
	if (!watch)
		return;
	bpf_map_delete_elem(bpf_map__fd(pauses->programs->maps.pause_watches), &pid);
	map_remove(&pauses->by_pid, pid);
	runtime_release(watch->runtime);
	free(watch);
}

static struct probed_file find_library(struct processes *all, struct process *process)
{
	struct probed_file file = {process->facts.pid, process->runtime, .notes = all->notes};
	VEC_FOREACH(mapping, &process->mappings) {
		if (runtime_recognise(text_basename(mapping->region.path)) !=
		    process->runtime->type)
			continue;
		const struct binary *binary = mapping_binary(all, process, mapping);
		file.elf = binary ? binary->elf : NULL;
		file.path = mapping->region.path;
		file.bias = mapping->region.start - mapping->address;
		break;
	}
	return file;
}

static struct error *publish(struct pauses *pauses, struct process *process)
{
	struct probed_file library = find_library(processes_of(pauses), process);
	struct pause_watch value = {0};
	struct error *err = process->runtime->type->find_pause_places(process->runtime, &library,
								      &value.config);
	if (err)
		return err;
	if (bpf_map_update_elem(bpf_map__fd(pauses->programs->maps.pause_watches),
				&process->facts.pid, &value, BPF_ANY))
		return error_errno(errno, "at most %d processes can be watched", MAX_PAUSE_WATCHES);
	VEC_PUSH(&pauses->unmarked, process->facts.pid);
	return NULL;
}

void pauses_visit(struct pauses *pauses, struct process *process)
{
	struct runtime *runtime = process->runtime;
	pid_t pid = process->facts.pid;
	const struct watch *known = map_get(&pauses->by_pid, pid);
	if (!pauses->programs->rodata->settings.finds_pauses ||
	    !RUNTIME_HAS(runtime, find_pause_places) || !runtime_is_walked(runtime) ||
	    runtime_is_starting(runtime) || (known && known->runtime == runtime))
		return;
	remove_watch(pauses, pid);
	struct watch *watch = xcalloc(1, sizeof(*watch));
	watch->runtime = runtime_share(runtime);
	map_insert(&pauses->by_pid, pid)->pointer = watch;
	CLEANUP(error_destroy) struct error *err = publish(pauses, process);
	if (err && err->errnum != ESRCH)
		profile_warn_of(processes_of(pauses)->notes,
				error_wrap(TAKE(err), "the pauses of pid %d are not listed", pid));
}

// The first reading comes last, so that BPF sees every pause that ends after it.
void pauses_begin_watches(struct pauses *pauses)
{
	if (!pauses->unmarked.count)
		return;
	CLEANUP(vec_free) struct byte_vec nothing = {0};
	profile_warn_of(processes_of(pauses)->notes,
			programs_iterate(pauses->programs->links.mark_pause_threads, &nothing));
	VEC_FOREACH(pid, &pauses->unmarked) {
		struct watch *watch = map_get(&pauses->by_pid, *pid);
		if (watch)
			watch->has_begun = watch->runtime->type->start_pauses(watch->runtime);
	}
	pauses->unmarked.count = 0;
}

static struct watch *find_watch(const struct pauses *pauses, const struct process *process)
{
	struct watch *watch = process ? map_get(&pauses->by_pid, process->facts.pid) : NULL;
	return watch && watch->has_begun && watch->runtime == process->runtime ? watch : NULL;
}

// Returns false if the pause lies outside the recording. Otherwise it is cut to fit.
static bool add_pause(struct pauses *pauses, struct process *process, const struct watch *watch,
		      const struct runtime_pause *found)
{
	const struct control *control = programs_control(pauses->programs);
	uint64_t start_ns = MAX(found->start_ns, control->start_ns);
	uint64_t end_ns = MIN(found->start_ns + found->duration_ns, control->stop_ns);
	if (start_ns >= end_ns)
		return false;
	uint64_t reached_ns = MIN(MAX(found->start_ns + found->reach_ns, start_ns), end_ns);
	const struct late_sample *late = late_samples_find(&watch->late, start_ns, reached_ns);
	struct profile *profile = profile_of(pauses);
	struct pause pause = {
		.start_ns = start_ns + pauses->accounting->to_unix_ns,
		.reach_ns = reached_ns - start_ns,
		.duration_ns = end_ns - start_ns,
		.labels = process_labels(processes_of(pauses), process, profile),
		.cause = profile_add_string(profile, found->cause),
		.gc_cause = profile_add_string(profile, found->gc_cause),
		.late_labels = late ? late->labels : 0,
		.late_stack = late ? late->stack : 0,
	};
	profile_add_pause(profile, &pause);
	return true;
}

void pauses_add_reading(struct pauses *pauses, struct process *process,
			const struct pause_message *message)
{
	const struct watch *watch = find_watch(pauses, process);
	struct runtime_pause pause;
	if (watch &&
	    watch->runtime->type->decode_pause(watch->runtime, &message->reading,
					       message->header.time_ns, &pause) &&
	    add_pause(pauses, process, watch, &pause))
		pauses->unlisted += (int64_t)pause.count - 1;
}

// A thread that sleeps on one of the runtime's own locks is as a rule waiting for the pause itself.
void pauses_add_sample(struct pauses *pauses, struct thread *thread,
		       const struct sample_message *message, uint32_t stack)
{
	struct watch *watch = map_get(&pauses->by_pid, message->header.pid);
	if (!watch || !stack)
		return;
	enum thread_state state = STATE_RUNNING;
	uint64_t now_ns = message->header.time_ns, length_ns = message->weight;
	if (message->event == EVENT_WAIT) {
		length_ns = now_ns - MIN(message->since_ns, now_ns);
		bool was_blocked = message->woken_ns > message->since_ns + length_ns / 2;
		state = was_blocked ? state_of_wait(profile_of(pauses), stack) : STATE_RUNNABLE;
		if (was_blocked && state != STATE_DISK)
			return;
	}
	uint32_t labels = thread_labels_in(pauses->accounting->threads, thread, state, false);
	late_samples_add(&watch->late, (struct late_sample){now_ns, length_ns, message->thread.tid,
							    labels, stack});
}

// The last safepoint of a process that exits never ends, and is no pause.
static void add_open_pause(struct pauses *pauses, struct process *process, uint64_t end_ns)
{
	const struct watch *watch = find_watch(pauses, process);
	struct runtime_pause pause;
	if (!watch || process->ended_ns ||
	    !watch->runtime->type->find_open_pause(watch->runtime, end_ns, &pause) ||
	    !add_pause(pauses, process, watch, &pause))
		return;
	uint64_t recorded_ns = end_ns - programs_control(pauses->programs)->start_ns;
	if (pause.duration_ns >= MIN(LONG_OPEN_PAUSE_NS, recorded_ns))
		profile_warn(
			processes_of(pauses)->notes,
			"pid %d was still paused at the end, so that pause is longer than listed",
			process->facts.pid);
}

void pauses_close_window(struct pauses *pauses, uint64_t end_ns, bool is_last)
{
	CLEANUP(vec_free) struct pid_vec gone = {0};
	MAP_FOREACH(entry, &pauses->by_pid) {
		struct process *process = processes_find(processes_of(pauses), (pid_t)entry->key);
		if (!process || process->runtime != ((struct watch *)entry->value.pointer)->runtime)
			VEC_PUSH(&gone, (pid_t)entry->key);
		else if (is_last)
			add_open_pause(pauses, process, end_ns);
	}
	VEC_FOREACH(pid, &gone)
		remove_watch(pauses, *pid);
	profile_add_loss(profile_of(pauses), LOSS_MERGED_PAUSES, MAX(pauses->unlisted, 0));
	pauses->unlisted = 0;
}

void pauses_move(struct pauses *pauses, struct copier *copier)
{
	MAP_FOREACH(entry, &pauses->by_pid) {
		struct late_samples *late = &((struct watch *)entry->value.pointer)->late;
		for (size_t i = 0; i < MIN(late->count, LATE_SAMPLES); i++) {
			late->latest[i].labels = copier_labels(copier, late->latest[i].labels);
			late->latest[i].stack = copier_stack(copier, late->latest[i].stack);
		}
	}
}

void pauses_clear(struct pauses *pauses)
{
	while (pauses->by_pid.count)
		remove_watch(pauses, map_next(&pauses->by_pid, NULL)->key);
	map_clear(&pauses->by_pid);
	VEC_FREE(&pauses->unmarked);
}
