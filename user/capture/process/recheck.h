// Decides when to read a fact of a process again, such as a thread's name. Each reading takes
// system calls, so a fact that has stayed the same for long is read less often, as far as the
// policy allows. The capture thread calls it.
#pragma once

#include "base/attributes.h"
#include "base/clock.h"
#include "capture/policy.h"

// Zero-initialise it. The times are monotonic.
struct recheck {
	uint64_t read_ns, changed_ns;
};

// `time_ns` is that of the sample which needs the fact.
static inline bool recheck_is_due(const struct recheck *recheck,
				  const struct capture_policy *policy, uint64_t time_ns)
{
	uint64_t pause_ns =
		MIN((recheck->read_ns - recheck->changed_ns) / 4, policy->max_recheck_ns);
	return time_ns >= recheck->read_ns + MAX(pause_ns, 20 * NS_PER_MS);
}

static inline void recheck_note(struct recheck *recheck, uint64_t read_ns, bool has_changed)
{
	recheck->read_ns = read_ns;
	if (has_changed || !recheck->changed_ns)
		recheck->changed_ns = read_ns;
}
