#include "heap/places.h"

#include "base/alloc.h"

#define WORDS_OF_BITS ((1 << PLACE_WORD_BITS) / 64)
// A granule needs memory for its bits, their ranks, its address and its entry in the map.
#define BYTES_PER_GRANULE (12 * WORDS_OF_BITS + 64)

static uint32_t add_granule(struct places *places, uint64_t address)
{
	VEC_PUSH(&places->granules, address);
	VEC_EXTEND(&places->starts, places->granules.count * WORDS_OF_BITS);
	return places->granules.count - 1;
}

void places_init(struct places *places, uint64_t max_bytes)
{
	*places = (struct places){
		.max_granules = MIN(max_bytes / BYTES_PER_GRANULE, 1ULL << (32 - PLACE_WORD_BITS)),
		.cache = xcalloc(PLACES_CACHE_SIZE, sizeof(*places->cache)),
	};
	add_granule(places, 0);
}

void places_clear(struct places *places)
{
	VEC_FREE(&places->granules);
	VEC_FREE(&places->starts);
	map_clear(&places->by_address);
	free(TAKE(places->cache));
}

size_t places_memory(const struct places *places)
{
	return places->granules.count * BYTES_PER_GRANULE;
}

uint32_t places_look_up(struct places *places, uint64_t address, bool add)
{
	uint64_t key = address >> GRANULE_SHIFT, start = key << GRANULE_SHIFT;
	const union map_value *known = map_find(&places->by_address, key);
	if (address % 8 || (!known && !add))
		return 0;
	if (!known && places->granules.count >= places->max_granules) {
		places->overflowed = true;
		return 0;
	}
	uint32_t number = known ? known->number : add_granule(places, start);
	if (!known)
		map_insert(&places->by_address, key)->number = number;
	places->cache[key & (PLACES_CACHE_SIZE - 1)] = (struct cached_granule){start, number};
	return number << PLACE_WORD_BITS | (address - start) >> 3;
}
