#include "base/hash.h"
#include "base/map.h"

#include <criterion/criterion.h>
#include <string.h>

// Such keys are made of a thread's name and the id of a stack, for example.
Test(hash, short_names_with_small_seeds_get_keys_of_their_own)
{
	struct map keys = {0};
	size_t count = 0;
	for (size_t length = 1; length <= 9; length++) {
		for (size_t digit_at = 0; digit_at < length; digit_at++) {
			char name[9];
			memset(name, 't', length);
			for (name[digit_at] = '0'; name[digit_at] <= '9'; name[digit_at]++)
				for (uint64_t seed = 0; seed < 100; seed++, count++)
					map_insert(&keys, hash_seeded(name, length, seed));
		}
	}
	cr_expect_eq(keys.count, count, "%zu keys for %zu pairs", keys.count, count);
	map_clear(&keys);
}
