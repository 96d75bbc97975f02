#include "capture/waits/budget.h"

#include "base/clock.h"

#include <string.h>

struct walk_budget walk_budget_start(struct control *control, const struct capture_policy *policy,
				     uint64_t interval_ns, uint32_t cpus)
{
	uint32_t of_process = MAX(policy->walk_budget_threads * NS_PER_S / interval_ns,
				  policy->min_walks_per_second);
	uint32_t processes =
		policy->cpus_per_walk_budget ? MAX(cpus / policy->cpus_per_walk_budget, 1) : 0;
	control->walks_per_second = of_process;
	return (struct walk_budget){control, of_process, processes * of_process};
}

void walk_budget_note(const struct walk_budget *budget, struct process *process,
		      const struct sample_message *sample, bool is_idle)
{
	__u64 *idle_stacks = budget->control->idle_stacks, id = sample->stacks.user;
	process->needs_walks |= !is_idle;
	// BPF has taken another wait for an idle one, so from now on it is told of no idle stack in
	// this process. Each thread forgets its idle place with its next walk there.
	if (!is_idle && sample->intervals[0].timeline == TIMELINE_IDLE && !process->hides_waits) {
		process->hides_waits = true;
		memset(idle_stacks, 0, sizeof(budget->control->idle_stacks));
	}
	if (is_idle && !process->hides_waits)
		idle_stacks[IDLE_STACK_SLOT(id)] = id;
}

void walk_budget_divide(const struct walk_budget *budget, struct processes *processes)
{
	if (!budget->of_host)
		return;
	uint32_t count = 0;
	MAP_FOREACH(entry, &processes->by_pid) {
		struct process *process = entry->value.pointer;
		count += process->needs_walks;
		process->needs_walks = false;
	}
	uint32_t share = budget->of_host / MAX(count, 1);
	budget->control->walks_per_second = MAX(MIN(share, budget->of_process), 1);
}
