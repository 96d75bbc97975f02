#include "capture/waits/budget.h"

#include "base/clock.h"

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

void walk_budget_note(const struct walk_budget *budget, struct process *process, uint64_t stack_id,
		      bool is_idle)
{
	if (is_idle)
		budget->control->idle_stacks[IDLE_STACK_SLOT(stack_id)] = stack_id;
	else
		process->needs_walks = true;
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
