// Defines the budgets and limits of a capture. `smolder record` wants every detail soon, while an
// agent wants to cost as little as possible, and each fills in this struct accordingly. A capture
// only reads it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct capture_policy {
	// The interval of events that are measured in time, unless the options give one. With 0,
	// each event has its own default.
	uint64_t time_interval_ns;

	// These give the time between two reads of the ring buffer: normally, while a runtime is
	// starting, and after a second without a new stack. If `quiet_poll_ns` is 0, the rate never
	// drops. Otherwise BPF wakes the capture for the next new stack.
	uint64_t poll_ns, starting_poll_ns, quiet_poll_ns;
	uint64_t ring_bytes_per_cpu;
	// How often the capture frees what ended processes held, and looks for new targets.
	uint64_t sweep_ns;
	// With --name, it also looks for new targets whenever any process calls exec.
	bool searches_on_exec;
	// Each fork, exec and new mapping on the host wakes the capture, unless the target is the
	// whole host. Otherwise they wait for the next reading of the ring buffer.
	bool wakes_on_changes;
	// A target that has no process yet is not an error.
	bool allows_empty_target;

	// How long the capture waits for a worker that finishes no unwind table or symbol file,
	// before it goes on with broken stacks or with the file's name.
	uint64_t file_patience_ns;
	// No wait for symbols lasts long past the deadline of capture_run, so windows keep their
	// length. Waits for unwind tables can lengthen a window by `file_patience_ns`.
	bool keeps_deadlines;
	// The last window waits for the debuginfod server's answers.
	bool waits_for_downloads;
	// The capture's threads get a higher priority than the targets have by default, so that
	// they keep up with the samples on a saturated machine.
	bool raises_priority;

	// The longest time for which a thread's name, or the lack of a tracing library, is trusted
	// (see process/recheck.h).
	uint64_t max_recheck_ns;
	// Samples name only their thread's pool, so that the threads of a pool share their rows.
	// This does not apply with --requests.
	bool pools_threads;

	// Waits are recorded only in processes that have a language runtime.
	bool times_only_runtimes;
	// Each process has a budget for walks of waits. It is as large as this many threads would
	// need if they waited all the time, and at least `min_walks_per_second`.
	uint32_t walk_budget_threads, min_walks_per_second;
	// All processes together get one such budget for this many CPUs. With 0 they have no limit.
	uint32_t cpus_per_walk_budget;
	// Waits are walked from a self-interrupt, which is cheaper than a third scheduler hook if
	// few of them are walked (see kernel/resume.h).
	bool prefers_self_interrupt;
	// Open waits are also walked during a window, and not only at its end, so that a process
	// that ends before the window does has stacks for them.
	bool scans_waits_early;
	// Idle waits are sampled like all others, and go into the distributions too, for the views
	// that show them.
	bool counts_idle_waits;
	// A window gets a warning for each sampled cgroup that its CPU quota has throttled.
	bool reports_throttling;

	// With --max-cpu, the rates are set anew this often, and a burst may use up what the limit
	// allows in `cpu_saving_ns`.
	uint64_t cpu_check_ns, cpu_saving_ns;

	// With --requests, a window lists at most this many. All are counted.
	uint32_t listed_requests;

	// At most this many unmounted virtual threads of each process are read in a second, and
	// none if it is 0. If a process has more than `max_virtual_threads`, only a sample of them
	// is read.
	uint32_t virtual_threads_per_second, max_virtual_threads;
	// This many virtual threads in a window get a name and an id of their own. The rest have
	// only their pool's name.
	uint32_t max_named_virtual_threads;
};

// The policy of a recording that a user waits for.
extern const struct capture_policy interactive_policy;
