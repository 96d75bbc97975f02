#include "capture/policy.h"

#include "base/clock.h"

const struct capture_policy interactive_policy = {
	.poll_ns = 10 * NS_PER_MS,
	.starting_poll_ns = 3 * NS_PER_MS,
	.quiet_poll_ns = 200 * NS_PER_MS,
	.ring_bytes_per_cpu = 1 << 20,
	.sweep_ns = NS_PER_S,
	.searches_on_exec = true,
	.wakes_on_changes = true,
	.file_patience_ns = 60 * NS_PER_S,
	.waits_for_downloads = true,
	.raises_priority = true,
	.walk_budget_threads = 20,
	.min_walks_per_second = 50,
	.scans_waits_early = true,
	.counts_idle_waits = true,
	.reports_throttling = true,
	.cpu_check_ns = 500 * NS_PER_MS,
	.cpu_saving_ns = 2 * NS_PER_S,
	.listed_requests = 100000,
	.virtual_threads_per_second = 10000,
	.max_virtual_threads = 16384,
	.max_named_virtual_threads = 65536,
};
