#include "format/import/tally.h"

#include "base/units.h"

#include <math.h>

// Rounding may move at most this fraction of the total from one stack to another.
#define MAX_DISTORTION 0.005
// Counts are probably not samples if their total reaches the first number. The same holds if the
// total reaches the second number and the average stack reaches the third.
#define ABSURD_TOTAL 1e9
#define UNLIKELY_TOTAL 1e7
#define UNLIKELY_AVERAGE 1e5

void tally_add(struct tally *tally, uint32_t event, uint32_t stack, long double count)
{
	union map_value *place = map_insert(&tally->places, (uint64_t)event << 32 | stack);
	if (!place->number) {
		VEC_PUSH(&tally->entries, {event, stack});
		place->number = tally->entries.count;
	}
	tally->entries.items[place->number - 1].count += count;
}

static long double rounding_error(const struct tally *tally, uint64_t scale)
{
	long double sum = 0;
	VEC_FOREACH(entry, &tally->entries)
		sum += fabsl(entry->count * scale - roundl(entry->count * scale));
	return sum;
}

struct error *tally_finish(const struct tally *tally, struct import *import)
{
	long double total = 0;
	VEC_FOREACH(entry, &tally->entries)
		total += entry->count;
	if (total > (long double)INT64_MAX)
		return error_create("its counts add up to more than 63 bits can hold");
	if (total >= ABSURD_TOTAL ||
	    (total >= UNLIKELY_TOTAL && total >= UNLIKELY_AVERAGE * tally->entries.count))
		profile_warn(
			import->profile,
			"%s has no unit, and its counts are shown as samples, but they look "
			"like nanoseconds (%s in all) or bytes (%s); a .pb.gz file keeps the unit",
			import->name, duration_format(total).text, size_format(total).text);
	uint64_t scale = 1;
	while (scale < 1000000000 && rounding_error(tally, scale) > MAX_DISTORTION * total * scale)
		scale *= 1000;
	if (scale > 1)
		profile_warn(
			import->profile,
			"%s has fractional counts: all were multiplied by %s to keep the shares",
			import->name, count_format(scale).text);
	else if (rounding_error(tally, 1) > 1e-6)
		profile_warn(import->profile, "%s has fractional counts, which were rounded",
			     import->name);

	// Rounding the running sum keeps the total.
	long double sum = 0;
	uint64_t given = 0;
	VEC_FOREACH(entry, &tally->entries) {
		sum += entry->count * scale;
		uint64_t count = (uint64_t)roundl(sum) - given;
		given += count;
		if (count)
			import_add_sample(import, (struct sample){.count = count,
								  .weight = count,
								  .event = entry->event,
								  .stack = entry->stack});
	}
	return NULL;
}

void tally_clear(struct tally *tally)
{
	VEC_FREE(&tally->entries);
	map_clear(&tally->places);
}
