#include "agent/policy.h"

#include "base/clock.h"

const struct capture_policy agent_policy = {
	// A prime rate stays out of step with periodic work.
	.time_interval_ns = NS_PER_S / 19,
	.poll_ns = 500 * NS_PER_MS,
	.starting_poll_ns = 50 * NS_PER_MS,
	.ring_bytes_per_cpu = 128 << 10,
	.sweep_ns = 5 * NS_PER_S,
	.allows_empty_target = true,
	.file_patience_ns = 2 * NS_PER_S,
	.keeps_deadlines = true,
	.max_recheck_ns = 5 * NS_PER_S,
	.pools_threads = true,

	// Waits cost the most, so they get the tightest budgets.
	.times_only_runtimes = true,
	.walk_budget_threads = 1,
	.min_walks_per_second = 24,
	.cpus_per_walk_budget = 2,
	.prefers_self_interrupt = true,
	.cpu_check_ns = 10 * NS_PER_S,
	.cpu_saving_ns = 60 * NS_PER_S,
	.listed_requests = 2000,
	.virtual_threads_per_second = 250,
	.max_virtual_threads = 500,
};
