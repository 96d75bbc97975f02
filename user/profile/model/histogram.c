#include "profile/model/histogram.h"

#include "base/alloc.h"

#include <string.h>

#define STEP_BITS 5
#define STEPS (1U << STEP_BITS)

uint32_t histogram_index_of(uint64_t duration_ns)
{
	if (duration_ns < STEPS)
		return duration_ns;
	unsigned shift = 63 - __builtin_clzll(duration_ns) - STEP_BITS;
	return shift * STEPS + (uint32_t)(duration_ns >> shift);
}

uint64_t histogram_middle_of(uint32_t index)
{
	if (index < STEPS)
		return index;
	unsigned shift = index / STEPS - 1;
	return ((uint64_t)(index % STEPS + STEPS) << shift) + (1ULL << shift) / 2;
}

bool histogram_add_bucket(struct histogram *histogram, uint64_t index, uint64_t count)
{
	if (index >= HISTOGRAM_BUCKET_COUNT)
		return false;
	if (!count)
		return true;
	histogram->count += count;
	size_t after = VEC_COUNT_UP_TO(&histogram->buckets, index, index);
	if (after && histogram->buckets.items[after - 1].index == index) {
		histogram->buckets.items[after - 1].count += count;
		return true;
	}
	VEC_RESERVE(&histogram->buckets, 1);
	struct histogram_bucket *place = histogram->buckets.items + after;
	memmove(place + 1, place, (histogram->buckets.count++ - after) * sizeof(*place));
	*place = (struct histogram_bucket){index, count};
	return true;
}

void histogram_add(struct histogram *histogram, uint64_t duration_ns, uint64_t count)
{
	if (!count)
		return;
	histogram_add_bucket(histogram, histogram_index_of(duration_ns), count);
	histogram->sum_ns += duration_ns * count;
	histogram->max_ns = MAX(histogram->max_ns, duration_ns);
}

void histogram_merge(struct histogram *to, const struct histogram *from)
{
	VEC_FOREACH(bucket, &from->buckets)
		histogram_add_bucket(to, bucket->index, bucket->count);
	to->sum_ns += from->sum_ns;
	to->max_ns = MAX(to->max_ns, from->max_ns);
}

void histogram_clear(struct histogram *histogram)
{
	VEC_FREE(&histogram->buckets);
	*histogram = (struct histogram){0};
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent)
{
	// The tiny subtraction keeps a rounding error from turning the 99th of 100 values into the
	// 100th.
	double rank = (double)histogram->count * percent / 100 - 1e-9;
	uint64_t seen = 0;
	if (rank > (double)histogram->count - 1)
		return histogram->max_ns;
	VEC_FOREACH(bucket, &histogram->buckets) {
		seen += bucket->count;
		if ((double)seen >= rank)
			return MIN(histogram_middle_of(bucket->index), histogram->max_ns);
	}
	return histogram->max_ns;
}
