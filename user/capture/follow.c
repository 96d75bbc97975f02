#include "capture/follow.h"

#include "base/clock.h"

#include <bpf/bpf.h>

static struct error *apply_target_changes(struct follower *follower)
{
	CLEANUP(vec_free) struct byte_vec listing = {0};
	struct error *err = programs_iterate(follower->programs->links.adopt, &listing);
	VEC_FOREACH(pid, &follower->changed_targets)
		bpf_map_delete_elem(bpf_map__fd(follower->programs->maps.target_changes), pid);
	follower->changed_targets.count = 0;
	const struct message_header *adopted = (const void *)listing.items;
	for (size_t i = 0; !err && i < listing.count / sizeof(*adopted); i++)
		processes_get(follower->processes, (pid_t)adopted[i].pid, adopted[i].image);
	return err;
}

static struct error *queue_target_change(struct follower *follower, uint32_t pid, uint32_t change)
{
	struct error *err = follower->changed_targets.count == MAX_TARGET_CHANGES
				    ? apply_target_changes(follower)
				    : NULL;
	if (err)
		return err;
	if (bpf_map_update_elem(bpf_map__fd(follower->programs->maps.target_changes), &pid, &change,
				BPF_ANY))
		return error_errno(errno, "cannot follow pid %u", pid);
	VEC_PUSH(&follower->changed_targets, pid);
	return NULL;
}

// If a cgroup is the whole target, a process that leaves the cgroup is released.
static struct error *release_leavers(struct follower *follower, const struct pid_vec *members)
{
	if (follower->targets->leaders.count || follower->targets->name)
		return NULL;
	CLEANUP(map_clear) struct map is_member = {0};
	VEC_FOREACH(pid, members)
		map_insert(&is_member, *pid);
	CLEANUP(vec_free) struct pid_vec leavers = {0};
	MAP_FOREACH(entry, &follower->processes->by_pid) {
		struct process *process = entry->value.pointer;
		if (!map_find(&is_member, entry->key) && !process->ended_ns) {
			process_mark_ended(process);
			VEC_PUSH(&leavers, process->facts.pid);
		}
	}
	struct error *err = NULL;
	VEC_FOREACH(pid, &leavers)
		err = err ?: queue_target_change(follower, *pid, TARGET_RELEASE);
	return err;
}

struct error *follow_targets(struct follower *follower)
{
	bool first = !follower->has_searched;
	follower->has_searched = true;
	follower->must_search = false;
	if (follower->targets->target->all)
		return first ? apply_target_changes(follower) : NULL;
	if (follower->targets->target->awaits_exec) {

		processes_await_exec(follower->processes, follower->targets->target->pids.items[0]);

		return NULL;
	}

	// Each process that we know by now was born before the search, so the search would see it.
	CLEANUP(vec_free) struct pid_vec pids = {0};
	if (first)
		VEC_APPEND(&pids, follower->targets->leaders.items,
			   follower->targets->leaders.count);
	targets_search(follower->targets, &follower->processes->by_pid, &pids);
	if (first && !pids.count && !follower->policy->allows_empty_target)
		return targets_explain_none(follower->targets);
	profile_warn_of(follower->processes->notes, targets_check_name(follower->targets));

	struct error *err = follower->targets->cgroup ? release_leavers(follower, &pids) : NULL;
	VEC_FOREACH(pid, &pids)
		if (!processes_find(follower->processes, *pid))
			err = err ?: queue_target_change(follower, *pid, TARGET_FOLLOW);
	return err || !follower->changed_targets.count ? err : apply_target_changes(follower);
}

static void on_change(void *context, struct process *process)
{
	struct follower *follower = context;
	if (process->runtime && !process->timed && programs_record_waits(follower->programs) &&
	    follower->policy->times_only_runtimes) {
		process->timed = true;
		VEC_PUSH(&follower->to_time, process->facts.pid);
	}
	pauses_visit(follower->pauses, process);
	if (follower->attached)
		VEC_FOREACH(trigger, follower->triggers)
			if (trigger->source->visit)
				profile_warn_of(follower->processes->notes,
						trigger->source->visit(trigger, follower->programs,
								       follower->processes,
								       process));
}

static void start_timing(struct follower *follower)
{
	if (!follower->to_time.count)
		return;
	VEC_FOREACH(pid, &follower->to_time)
		profile_warn_of(follower->processes->notes,
				queue_target_change(follower, *pid, TARGET_FOLLOW | TARGET_TIME));
	follower->to_time.count = 0;
	profile_warn_of(follower->processes->notes, apply_target_changes(follower));
}

void follow_changes(struct follower *follower)
{
	processes_update(follower->processes, on_change, follower);
	start_timing(follower);
	pauses_begin_watches(follower->pauses);
}

// Returns whether the target can grow, or one of its processes has only just started.
static bool expects_new_code(const struct follower *follower)
{
	const uint64_t youth_ns = 2 * NS_PER_S;
	VEC_FOREACH(pid, &follower->targets->leaders) {
		struct process_status facts;
		if (!error_discard(process_read(*pid, &facts)) &&
		    clock_unix_ns() < process_started_unix_ns(&facts) + youth_ns)
			return true;
	}
	return follower->targets->target->awaits_exec || targets_can_grow(follower->targets);
}

static struct error *attach_trigger(struct follower *follower, struct trigger *trigger)
{
	const struct event_source *source = trigger->source;
	struct error *err = source->attach ? source->attach(trigger, follower->programs) : NULL;
	MAP_FOREACH(entry, &follower->processes->by_pid)
		if (!err && source->visit)
			err = source->visit(trigger, follower->programs, follower->processes,
					    entry->value.pointer);
	if (err)
		return error_wrap(err, "cannot record '%s'", trigger->event.name);
	err = source->check ? source->check(trigger) : NULL;
	if (err && !err->usage && expects_new_code(follower))
		error_destroy(TAKE(err));
	return err;
}

struct error *follow_attach_events(struct follower *follower)
{
	struct error *err = NULL;
	VEC_FOREACH(trigger, follower->triggers)
		err = err ?: attach_trigger(follower, trigger);
	follower->attached = !err;
	return err;
}

void follow_check_events(struct follower *follower)
{
	VEC_FOREACH(trigger, follower->triggers)
		if (trigger->source->check)
			profile_warn_of(follower->processes->notes,
					trigger->source->check(trigger));
}

void follower_clear(struct follower *follower)
{
	VEC_FREE(&follower->to_time);
	VEC_FREE(&follower->changed_targets);
}
