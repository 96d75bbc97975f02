// Gives each address of a heap a number of 32 bits, its place, and remembers at which places
// objects start. So a reference takes four bytes, however large and scattered the heap is. The
// graph owns one, and one thread at a time may use it.
#pragma once

#include "base/map.h"
#include "base/vec.h"

// A place is the number of a granule, in order of first use, above the index of a word in it.
#define GRANULE_SHIFT 16
#define PLACE_WORD_BITS (GRANULE_SHIFT - 3)
#define PLACES_CACHE_SIZE (1 << 15)

struct places {
	struct u64_vec granules; // their addresses; granule 0 is not used, so place 0 means null
	struct u64_vec starts;	 // a bit for each place
	struct map by_address;
	size_t max_granules;
	bool overflowed; // an address got no place
	struct cached_granule {
		uint64_t address;
		uint32_t number;
	} * cache;
};

void places_init(struct places *places, uint64_t max_bytes);
void places_clear(struct places *places);
size_t places_memory(const struct places *places);

// This is the slow path of places_add and places_find.
uint32_t places_look_up(struct places *places, uint64_t address, bool add);

static inline uint32_t places_get(struct places *places, uint64_t address, bool add)
{
	uint64_t word = address >> 3 & ((1 << PLACE_WORD_BITS) - 1);
	const struct cached_granule *cached =
		&places->cache[address >> GRANULE_SHIFT & (PLACES_CACHE_SIZE - 1)];
	if (!address)
		return 0;
	if (cached->number && cached->address == address - 8 * word)
		return cached->number << PLACE_WORD_BITS | word;
	return places_look_up(places, address, add);
}

// Both give 0 for null, and for an address that is not a multiple of 8.
static inline uint32_t places_add(struct places *places, uint64_t address)
{
	return places_get(places, address, true);
}

// Use this for a value that may not be an address at all. It returns 0 unless the value's granule
// is in use.
static inline uint32_t places_find(struct places *places, uint64_t address)
{
	return places_get(places, address, false);
}

static inline uint32_t place_granule(uint32_t place)
{
	return place >> PLACE_WORD_BITS;
}

static inline uint64_t places_address(const struct places *places, uint32_t place)
{
	return places->granules.items[place_granule(place)] +
	       8 * (uint64_t)(place & ((1 << PLACE_WORD_BITS) - 1));
}

static inline bool places_has_start(const struct places *places, uint32_t place)
{
	return places->starts.items[place / 64] >> place % 64 & 1;
}

static inline void places_set_start(struct places *places, uint32_t place, bool starts)
{
	uint64_t *word = &places->starts.items[place / 64], bit = 1ULL << place % 64;
	*word = starts && place ? *word | bit : *word & ~bit;
}
