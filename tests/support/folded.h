// Sums the stacks of `collapsed` output, without the product's own reader.
#pragma once

#include <stdint.h>

// Returns the sum of the lines whose whole stack matches `pattern`, in which '*' is the wildcard.
uint64_t folded_sum(const char *folded, const char *pattern);
// Returns that sum as a percentage of the sum for `whole_pattern`, which must not be zero.
double folded_share(const char *folded, const char *pattern, const char *whole_pattern);

#define expect_near(value, expected, tolerance) \
	({ \
		double value_ = (double)(value), expected_ = (double)(expected); \
		cr_expect(value_ >= expected_ - (tolerance) && value_ <= expected_ + (tolerance), \
			  "%s is %.6g, not %.6g +- %.3g", #value, value_, expected_, \
			  (double)(tolerance)); \
	})
