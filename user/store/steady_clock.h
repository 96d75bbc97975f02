// The time by which windows age. A clock that jumps a month ahead must not expire the store, so a
// step forward counts only once it has lasted as long as the retention.
#pragma once

#include <stdint.h>

// Set `patience_ns`, and leave the rest zero. Offsets are of Unix time from the time since boot.
struct steady_clock {
	uint64_t patience_ns;
	int64_t last_offset_ns, trusted_offset_ns;
	uint64_t agreed_ns; // since boot: when the two were last the same
	uint64_t now_ns;    // Unix time, as of the last update
};

// Takes readings of the two clocks. Gives the size of the step since the last call, or 0.
int64_t steady_clock_update(struct steady_clock *clock, uint64_t unix_ns, uint64_t boot_ns);
