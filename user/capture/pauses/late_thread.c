#include "capture/pauses/late_thread.h"

#include "base/attributes.h"

#include <stdbool.h>

struct evidence {
	uint64_t of_stack_ns;
	uint64_t last_ns; // when the thread was last seen
};

static struct evidence weigh(const struct late_samples *samples, const struct late_sample *like,
			     uint64_t start_ns, uint64_t reached_ns)
{
	struct evidence evidence = {0};
	for (size_t i = 0; i < MIN(samples->count, LATE_SAMPLES); i++) {
		const struct late_sample *sample = &samples->latest[i];
		if (sample->tid != like->tid || sample->end_ns <= start_ns ||
		    sample->end_ns > reached_ns)
			continue;
		uint64_t length_ns = MIN(sample->length_ns, sample->end_ns - start_ns);
		if (sample->stack == like->stack && sample->labels == like->labels)
			evidence.of_stack_ns += length_ns;
		evidence.last_ns = MAX(evidence.last_ns, sample->end_ns);
	}
	return evidence;
}

// This takes the thread that was seen last, at the stack where it spent the most time. A thread
// that was last seen in the first half is not to blame for the wait.
const struct late_sample *late_samples_find(const struct late_samples *samples, uint64_t start_ns,
					    uint64_t reached_ns)
{
	const uint64_t half_ns = (reached_ns - start_ns) / 2;
	const struct late_sample *found = NULL;
	struct evidence best = {0};
	for (size_t i = 0; i < MIN(samples->count, LATE_SAMPLES); i++) {
		const struct late_sample *sample = &samples->latest[i];
		if (sample->end_ns <= start_ns || sample->end_ns > reached_ns)
			continue;
		struct evidence evidence = weigh(samples, sample, start_ns, reached_ns);
		bool is_better = evidence.last_ns != best.last_ns
					 ? evidence.last_ns > best.last_ns
					 : evidence.of_stack_ns > best.of_stack_ns;
		if (evidence.last_ns >= start_ns + half_ns && is_better) {
			best = evidence;
			found = sample;
		}
	}
	return found;
}
