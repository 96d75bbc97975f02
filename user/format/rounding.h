// Turns a measure's amounts into whole values. It rounds the running sum, so that the total of any
// run of samples is off by less than one. The writers call it, on the thread that writes the
// output.
#pragma once

#include <math.h>
#include <stdint.h>

// Set `scale`, and leave the rest zero.
struct rounding {
	double scale;
	uint64_t amount, given;
};

// Returns the next whole value, which may be 0.
static inline uint64_t rounding_next(struct rounding *rounding, uint64_t amount)
{
	if (rounding->scale == 1)
		return amount;
	rounding->amount += amount;
	uint64_t before = rounding->given;
	rounding->given = (uint64_t)fmin(round((double)rounding->amount * rounding->scale), 0x1p63);
	return rounding->given - before;
}
