#include "store/levels.h"

#include "base/clock.h"

#define BYTES_PER_UNIT 1024

// Rounds to the nearest integer, and caps the result at what every store and format can hold.
static uint64_t scale(uint64_t value, unsigned __int128 numerator, unsigned __int128 denominator)
{
	if (!denominator)
		return 0;
	unsigned __int128 result = (value * numerator + denominator / 2) / denominator;
	return (uint64_t)MIN(result, INT64_MAX);
}

void levels_integrate(struct profile *window, struct level_amounts *original)
{
	uint64_t length_ns = window->end_ns - MIN(window->start_ns, window->end_ns);
	for (uint32_t event = 0; event < window->events.count; event++) {
		if (!event_is_level(&window->events.items[event]))
			continue;
		VEC_FOREACH(sample, &window->samples) {
			if (sample->event != event)
				continue;
			VEC_PUSH(original,
				 {sample - window->samples.items, sample->count, sample->weight});
			sample->count = scale(sample->count, length_ns, NS_PER_S);
			sample->weight =
				scale(sample->weight, length_ns, NS_PER_S * BYTES_PER_UNIT);
		}
	}
}

void levels_restore(struct profile *window, const struct level_amounts *original)
{
	VEC_FOREACH(amount, original) {
		window->samples.items[amount->sample].count = amount->count;
		window->samples.items[amount->sample].weight = amount->weight;
	}
}

uint64_t level_average_bytes(uint64_t stored_weight, uint64_t time_ns)
{
	return scale(stored_weight, NS_PER_S * BYTES_PER_UNIT, time_ns);
}

void level_average(struct sample *sample, uint64_t time_ns)
{
	uint64_t count = scale(sample->count, NS_PER_S, time_ns);
	sample->weight = level_average_bytes(sample->weight, time_ns);
	sample->count = MAX(count, sample->weight > 0);
}

void levels_average(struct profile *profile, uint64_t time_ns)
{
	for (uint32_t event = 0; event < profile->events.count; event++) {
		if (!event_is_level(&profile->events.items[event]))
			continue;
		VEC_FOREACH(sample, &profile->samples)
			if (sample->event == event)
				level_average(sample, time_ns);
	}
}
