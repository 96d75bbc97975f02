#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}

// The odd factor spreads a small seed over all 64 bits.
uint64_t hash_seeded(const void *data, size_t size, uint64_t seed)
{
	return hash_stable(data, size, seed * 0x9e3779b97f4a7c15);
}

uint64_t hash_stable(const void *data, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, size, seed);
}
