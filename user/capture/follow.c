#include "capture/parts.h"

#include "base/clock.h"
#include "runtime/hotspot/attach.h"

#include <bpf/bpf.h>

static struct error *apply_target_changes(struct capture *capture)
{
	struct error *err = programs_iterate(capture->programs->links.adopt, &capture->listing);
	VEC_FOREACH(pid, &capture->changed_targets)
		bpf_map_delete_elem(bpf_map__fd(capture->programs->maps.target_changes), pid);
	capture->changed_targets.count = 0;
	const struct message_header *adopted = (const void *)capture->listing.items;
	for (size_t i = 0; !err && i < capture->listing.count / sizeof(*adopted); i++)
		processes_get(&capture->processes, (pid_t)adopted[i].pid, adopted[i].image);
	return err;
}

static struct error *queue_target_change(struct capture *capture, uint32_t pid, uint32_t order)
{
	struct error *err = capture->changed_targets.count == MAX_TARGET_CHANGES
				    ? apply_target_changes(capture)
				    : NULL;
	if (err)
		return err;
	if (bpf_map_update_elem(bpf_map__fd(capture->programs->maps.target_changes), &pid, &order,
				BPF_ANY))
		return error_errno(errno, "cannot follow pid %u", pid);
	VEC_PUSH(&capture->changed_targets, pid);
	return NULL;
}

// Where a cgroup is the whole TARGET, a process that leaves it is let go.
static struct error *release_leavers(struct capture *capture, const struct pid_vec *members)
{
	if (capture->targets.leaders.count || capture->targets.has_name)
		return NULL;
	CLEANUP(map_clear) struct map is_member = {0};
	VEC_FOREACH(pid, members)
		map_insert(&is_member, *pid);
	CLEANUP(vec_free) struct pid_vec leavers = {0};
	MAP_FOREACH(entry, &capture->processes.by_pid) {
		struct process *process = entry->value.pointer;
		if (!map_find(&is_member, entry->key) && !process->ended_ns) {
			process_mark_ended(process);
			VEC_PUSH(&leavers, process->pid);
		}
	}
	struct error *err = NULL;
	VEC_FOREACH(pid, &leavers)
		err = err ?: queue_target_change(capture, *pid, TARGET_RELEASE);
	return err;
}

struct error *follow_targets(struct capture *capture)
{
	bool first = !capture->swept_ns;
	capture->must_search = false;
	if (capture->options.target.all)
		return first ? apply_target_changes(capture) : NULL;
	if (capture->options.target.awaits_exec) {
		// Whatever is slow is better done before the program runs than while it starts.
		processes_await_exec(&capture->processes, capture->options.target.pids.items[0]);
		names_load_kernel(&capture->names);
		return NULL;
	}

	// Each process that we know by now was born before the search, so the search would see it.
	CLEANUP(vec_free) struct pid_vec pids = {0};
	if (first)
		VEC_APPEND(&pids, capture->targets.leaders.items, capture->targets.leaders.count);
	targets_search(&capture->targets, &capture->processes.by_pid, &pids);
	if (first && !pids.count && !capture->options.continuous)
		return targets_explain_none(&capture->targets);

	struct error *err = capture->targets.cgroup ? release_leavers(capture, &pids) : NULL;
	VEC_FOREACH(pid, &pids)
		if (!processes_find(&capture->processes, *pid))
			err = err ?: queue_target_change(capture, *pid, TARGET_FOLLOW);
	return err || !capture->changed_targets.count ? err : apply_target_changes(capture);
}

static void warn(struct capture *capture, struct error *err)
{
	if (!err)
		return;
	profile_warn(capture->processes.notes, "%s%s%s", err->message, err->hint ? "; " : "",
		     err->hint ?: "");
	error_destroy(err);
}

static void on_change(void *context, struct process *process)
{
	struct capture *capture = context;
	if (process->java && !process->timed && capture->records_waits &&
	    capture->options.continuous) {
		process->timed = true;
		VEC_PUSH(&capture->to_time, process->pid);
	}
	if (capture->started)
		VEC_FOREACH(trigger, &capture->triggers)
			if (trigger->source->visit)
				warn(capture, trigger->source->visit(trigger, capture->programs,
								     &capture->processes, process));
}

void follow_changes(struct capture *capture)
{
	processes_update(&capture->processes, on_change, capture);
	if (!capture->to_time.count)
		return;
	VEC_FOREACH(pid, &capture->to_time)
		warn(capture, queue_target_change(capture, *pid, TARGET_FOLLOW | TARGET_TIME));
	capture->to_time.count = 0;
	warn(capture, apply_target_changes(capture));
}

bool follow_expects_new_code(const struct capture *capture)
{
	const uint64_t youth_ns = 2 * NS_PER_S;
	VEC_FOREACH(pid, &capture->targets.leaders) {
		struct process_status facts;
		if (!error_discard(process_read(*pid, &facts)) &&
		    clock_unix_ns() < process_started_unix_ns(&facts) + youth_ns)
			return true;
	}
	return capture->options.target.awaits_exec || targets_can_grow(&capture->targets);
}

void follow_check_events(struct capture *capture)
{
	VEC_FOREACH(trigger, &capture->triggers)
		if (trigger->source->check)
			warn(capture, trigger->source->check(trigger));
}

void follow_request_perf_maps(struct capture *capture, bool again)
{
	if (capture->options.java != JAVA_PERFMAP)
		return;
	MAP_FOREACH(entry, &capture->processes.by_pid) {
		struct process *process = entry->value.pointer;
		if (!process->java || process->ended_ns || (process->asked_for_map && !again))
			continue;
		struct error *err = attach_check(process->pid);
		if (err && err->errnum == EAGAIN && !again) {
			error_destroy(err); // it is still starting
			continue;
		}
		process->asked_for_map = true;
		warn(capture, err ?: jit_request_map(process->pid));
		if (process->jit)
			jit_refresh(process->jit);
	}
}
