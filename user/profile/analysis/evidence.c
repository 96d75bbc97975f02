#include "profile/analysis/evidence.h"

#include "base/alloc.h"
#include "base/clock.h"

// The delays must be this many times as frequent as the waits for a CPU that they are compared
// with.
#define FREQUENCY_MARGIN 3

// The more occasions there are, the shorter their delays may be.
static const struct bar {
	size_t occasions;
	uint64_t least_ns;
	unsigned times_noise;
	enum evidence evidence;
} bars[] = {
	{10, 5 * NS_PER_MS, 2, EVIDENCE_REPEATED},
	{3, 25 * NS_PER_MS, 2, EVIDENCE_REPEATED},
	{1, 100 * NS_PER_MS, 5, EVIDENCE_FEW_BUT_LONG},
};

static int compare_starts(const void *left, const void *right)
{
	const struct delay *a = left, *b = right;
	return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->end_ns, b->end_ns);
}

static int compare_lengths(const void *left, const void *right)
{
	const struct delay *a = left, *b = right;
	return COMPARE(b->ns, a->ns);
}

// An occasion ends with its first request. Under heavy load, chains of overlapping requests would
// otherwise make one occasion of the whole recording.
void delays_reduce_to_occasions(struct delays *delays)
{
	VEC_SORT(delays, compare_starts);
	size_t count = 0;
	VEC_FOREACH(delay, delays) {
		if (count && delay->start_ns < delays->items[count - 1].end_ns)
			delays->items[count - 1].ns = MAX(delays->items[count - 1].ns, delay->ns);
		else
			delays->items[count++] = *delay;
	}
	delays->count = count;
	VEC_SORT(delays, compare_lengths);
}

enum evidence evidence_of(const struct delays *occasions, const struct delays *noise)
{
	enum evidence best = EVIDENCE_TOO_LITTLE;
	for (size_t count = 1; count <= occasions->count; count++) {
		const struct bar *bar = bars;
		while (count < bar->occasions)
			bar++;
		uint64_t shortest_ns = occasions->items[count - 1].ns;
		size_t rank = count / FREQUENCY_MARGIN;
		uint64_t noise_ns = rank < noise->count ? noise->items[rank].ns : 0;
		if (shortest_ns >= bar->least_ns)
			best = MAX(best, shortest_ns / bar->times_noise >= noise_ns
						 ? bar->evidence
						 : EVIDENCE_WITHIN_NOISE);
	}
	return best;
}
