// Converts levels, such as resident memory, into a form that a store can add up. A window holds a
// level in bytes, and a store keeps those bytes multiplied by the window's length, in KiB-seconds.
// Such sums stay right in roll-ups and over any range, processes and hosts, and a query divides
// them by the time that they cover. Counts of objects are kept as object-seconds. The stores and
// the queries call this module, on any thread.
//
// The unit lets 64 bits hold a petabyte for 200 days. A window of 10 s is exact to 100 bytes.
#pragma once

#include "profile/model/profile.h"

struct level_amount {
	size_t sample;
	uint64_t count, weight;
};

DEFINE_VEC(level_amounts, struct level_amount)

// Turns a window's levels into what a store keeps, and appends what they were to `original`.
void levels_integrate(struct profile *window, struct level_amounts *original);
// Undoes levels_integrate. The window must still have the same samples.
void levels_restore(struct profile *window, const struct level_amounts *original);

// The average in bytes of a stored weight over some time, or 0 if that time is 0.
uint64_t level_average_bytes(uint64_t stored_weight, uint64_t time_ns);
// Turns a stored sample of a level into its average over some time.
void level_average(struct sample *sample, uint64_t time_ns);
// Applies level_average to every sample of a level in the profile.
void levels_average(struct profile *profile, uint64_t time_ns);
