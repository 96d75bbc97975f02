// Counts durations in buckets, so that percentiles can be read from the sum of many windows or
// hosts. Each power of two has 32 buckets, which puts a percentile within 1.6% of the true value.
// One thread at a time may use a histogram.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

// Stored profiles hold the indexes of buckets, so the meaning of an index must never change.
#define HISTOGRAM_BUCKET_COUNT 1920

struct histogram_bucket {
	uint32_t index;
	uint64_t count;
};

// A zero-initialised histogram is empty. The count, the sum and the maximum are exact.
struct histogram {
	uint64_t count, sum_ns, max_ns;
	VEC(struct histogram_bucket) buckets; // only those in use, by rising index
};

// Adds `count` durations of this length.
void histogram_add(struct histogram *histogram, uint64_t duration_ns, uint64_t count);
// This is for readers of stored histograms. It adds to the bucket and to the count, and leaves the
// sum and the maximum to the caller. It returns false for an index that no bucket has.
bool histogram_add_bucket(struct histogram *histogram, uint64_t index, uint64_t count);
void histogram_merge(struct histogram *to, const struct histogram *from);
void histogram_clear(struct histogram *histogram);
#define cleanup_histogram_clear histogram_clear

// Returns the duration that `percent` of the durations do not exceed (the nearest rank), or 0 if
// the histogram is empty.
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

uint32_t histogram_index_of(uint64_t duration_ns);
// Returns the duration in the middle of the bucket.
uint64_t histogram_middle_of(uint32_t index);
