// Decides by how much sampling must be slowed down so that Smolder stays within --max-cpu. It is
// only arithmetic: capture/limit/cpu_limit.c gives it what was spent, on the capture thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What was spent in a period. A cost is a rate, in CPUs.
struct spending {
	uint64_t period_ns;
	double hooks_cpus; // on hooks that run whatever the rates of sampling are
	double other_cpus;
};

struct governor {
	double allowed_cpus;
	// The credit is the CPU time that earlier periods left unused, up to a cap. It allows
	// bursts such as the loading of a new program's symbols. It is negative after an overrun,
	// which later periods make up for.
	double credit_ns, max_credit_ns;
	unsigned max_slowdown;
	unsigned slowdown; // the intervals are the requested ones times 1 << slowdown
	bool is_powerless; // the last period was over the limit, and no slowdown can mend that
};

// The credit starts at its cap, which is the CPU time that the limit allows in `saving_ns`.
struct governor governor_make(double allowed_cpus, uint64_t saving_ns, unsigned max_slowdown);
void governor_update(struct governor *governor, struct spending spending);
