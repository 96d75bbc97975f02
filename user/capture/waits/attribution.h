// Keeps track of how much of each of a thread's timelines is in the profile, and checks its running
// time against the kernel's own count. It is pure arithmetic on the messages from BPF, and gives
// each nanosecond out once, in whatever order they come and whichever of them are lost. Only
// accounting.c calls it, on the capture thread.
#pragma once

#include "bpf/abi/messages.h"

#include <stdint.h>

// The scheduler's hooks and the kernel read different clocks at slightly different moments, so a
// disagreement counts only once it has grown to this.
#define MIN_DISAGREEMENT_NS 1000000

// Zero-initialise it.
struct attribution {
	uint64_t timed_since_ns;
	uint64_t attributed_ns[TIMELINE_COUNT];
	uint64_t uncounted_ns;	    // of the attributed time on the running timeline
	uint64_t unused_runtime_ns; // what the kernel counted beyond that in earlier windows
};

// The time on one timeline that a message adds to the profile.
struct time_share {
	uint64_t own_ns;       // the sample's own time, or a report's unsampled time
	uint64_t lost_ns;      // of earlier samples, which have not arrived
	uint64_t uncounted_ns; // on a CPU, but the kernel did not count it as the thread's
};

// In both calls, `lag_ns` is how old the kernel's count can be for a thread that is on a CPU.

// `part` picks one of the sample's intervals.
struct time_share attribution_add_sample(struct attribution *attribution,
					 const struct sample_message *sample, int part,
					 uint64_t lag_ns);
// Gives out all time up to the report. Its open wait goes to the long timelines.
void attribution_add_report(struct attribution *attribution, const struct thread_report *report,
			    uint64_t lag_ns, struct time_share ret[TIMELINE_COUNT]);
