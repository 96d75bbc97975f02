// Keeps the time by which windows age. A clock that jumps a month ahead must not expire the store,
// so a step forward counts only once it has lasted as long as the retention. Only
// store/maintenance.c calls it, on the thread that maintains the store.
#pragma once

#include <stdint.h>

// Set `trust_after_ns`, and leave the rest zero. Offsets are of Unix time from the time since boot.
struct steady_clock {
	uint64_t trust_after_ns;
	int64_t last_offset_ns, trusted_offset_ns;
	uint64_t agreed_ns; // since boot: when the two offsets were last the same
	uint64_t now_ns;    // Unix time, as of the last update
};

// Takes readings of the two clocks. Gives the size of the step since the last call, or 0.
int64_t steady_clock_update(struct steady_clock *clock, uint64_t unix_ns, uint64_t boot_ns);
