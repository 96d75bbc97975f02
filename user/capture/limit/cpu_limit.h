// Enforces --max-cpu: it measures the CPU time of this process and the run time of its BPF
// programs, and lowers the rates of sampling when they exceed the limit. The samples' weights grow
// accordingly, so totals stay right. The capture calls it on its thread.
#pragma once

#include "capture/events/trigger.h"
#include "capture/limit/governor.h"

struct bpf_run_times {
	uint64_t time_ns; // when they were read
	uint64_t hooks_ns, all_ns;
};

// Zero-initialise it, and set the members above the first blank line.
struct cpu_limit {
	const struct capture_options *options;
	struct programs *programs;
	const struct trigger_vec *triggers;

	struct governor governor;
	uint64_t checked_ns, own_cpu_ns; // at the last check
	bool is_timing;			 // the kernel is timing BPF programs for us
	int statistics_fd;		 // which keeps it doing so
	struct bpf_run_times before;	 // the run times when the timing began
	unsigned window_slowdown;	 // the largest since the last report
	bool was_powerless;		 // since the last report, no slowdown could keep the limit
	bool has_timed;			 // it has tried to have the programs timed
};

// Call it often after the start. It does nothing without a limit. An error is only a warning.
MUST_CHECK struct error *cpu_limit_check(struct cpu_limit *limit, uint64_t now_ns);
// Adds a warning to the window that has just closed, if the limit has affected it.
void cpu_limit_report(struct cpu_limit *limit, struct profile *window);
void cpu_limit_clear(struct cpu_limit *limit);
