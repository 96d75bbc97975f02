#include "capture/held_mappings.h"

#include "support/check.h"

#include <unistd.h>

#define PAGES 64
#define PROCESSES 2

// The model has the owner of each page, and the owner is a sample's stack.
Test(held_mappings, agree_with_a_table_of_pages)
{
	const uint64_t page = sysconf(_SC_PAGESIZE);
	struct held_mappings mappings = {0};
	uint32_t owners[PROCESSES][PAGES] = {0};
	uint64_t seed = 1;
	for (uint32_t step = 1; step <= 2000; step++) {
		struct message_header process = {.pid = random_below(&seed, PROCESSES)};
		uint64_t first = random_below(&seed, PAGES);
		uint64_t count = 1 + random_below(&seed, 1 + (PAGES - 1 - first) / 2);
		bool adds = random_below(&seed, 2);
		if (adds)
			held_mappings_add(&mappings, &process, first * page,
					  &(struct sample){.weight = count * page, .stack = step});
		else
			held_mappings_remove(&mappings, &process, first * page, count * page - 1);
		for (uint64_t i = first; i < first + count; i++)
			owners[process.pid][i] = adds ? step : 0;

		uint64_t expected = 0, found = 0;
		for (size_t i = 0; i < (size_t)PROCESSES * PAGES; i++)
			expected += owners[i / PAGES][i % PAGES] * page;
		VEC_FOREACH(range, &mappings.ranges)
			found += range->sample.stack * range->sample.weight;
		cr_assert_eq(found, expected, "at step %u", step);
	}
	VEC_FREE(&mappings.ranges);
}

Test(held_mappings, count_what_exceeds_the_limit)
{
	const uint64_t page = sysconf(_SC_PAGESIZE);
	struct held_mappings mappings = {0};
	for (uint64_t i = 0; i < MAX_HELD_MAPPINGS + 3; i++)
		held_mappings_add(&mappings, &(struct message_header){0}, i * page,
				  &(struct sample){.weight = 1});
	cr_expect_eq(mappings.ranges.count, MAX_HELD_MAPPINGS);
	cr_expect_eq(mappings.refused, 3);
	VEC_FREE(&mappings.ranges);
}
