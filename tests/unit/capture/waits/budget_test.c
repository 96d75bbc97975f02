#include "base/clock.h"
#include "capture/waits/budget.h"
#include "support/check.h"

#define INTERVAL_NS (NS_PER_S / 19)

static const struct capture_policy policy = {
	.walk_budget_threads = 1, .min_walks_per_second = 24, .cpus_per_walk_budget = 2};

// Each process's budget after a window in which so many processes had waits of each kind.
static uint64_t share(const struct capture_policy *rules, uint32_t cpus, int busy, int idle)
{
	static struct control control;
	static struct process list[64];
	struct processes processes = {0};
	struct walk_budget budget = walk_budget_start(&control, rules, INTERVAL_NS, cpus);
	for (int i = 0; i < busy + idle; i++) {
		map_insert(&processes.by_pid, i + 1)->pointer = &list[i];
		walk_budget_note(&budget, &list[i], &(struct sample_message){0}, i >= busy);
	}
	walk_budget_divide(&budget, &processes);
	map_clear(&processes.by_pid);
	return control.walks_per_second;
}

Test(budget, processes_with_waits_share_the_walks_of_the_host)
{
	cr_expect_eq(share(&policy, 1, 1, 0), 24);
	cr_expect_eq(share(&policy, 2, 4, 0), 6);
	cr_expect_eq(share(&policy, 2, 1, 19), 24);
	cr_expect_eq(share(&policy, 2, 60, 0), 1);
	cr_expect_eq(share(&policy, 16, 16, 0), 12);
	cr_expect_eq(share(&policy, 64, 4, 0), 24);
}

Test(budget, a_recording_has_no_limit_for_the_host)
{
	cr_expect_eq(share(&interactive_policy, 2, 60, 0), share(&interactive_policy, 2, 1, 0));
}

Test(budget, a_wait_that_only_looked_idle_ends_the_sparing_in_its_process)
{
	static struct control control;
	struct walk_budget budget = walk_budget_start(&control, &policy, INTERVAL_NS, 2);
	struct process process = {0}, other = {0};
	struct sample_message idle = {.stacks.user = 43};
	struct sample_message busy = {.stacks.user = 83, .intervals[0].timeline = TIMELINE_IDLE};
	const __u64 *slot = &control.idle_stacks[IDLE_STACK_SLOT(43)];
	walk_budget_note(&budget, &process, &idle, true);
	cr_expect_eq(*slot, 43);
	walk_budget_note(&budget, &process, &busy, false);
	walk_budget_note(&budget, &process, &idle, true);
	cr_expect_eq(*slot, 0);
	walk_budget_note(&budget, &other, &idle, true);
	cr_expect_eq(*slot, 43);
}
