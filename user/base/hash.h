// The one hash function, XXH3. Its values are stable, so stores may keep them.
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *data, size_t size);
// Chains: pass an earlier hash as the seed.
uint64_t hash_seeded(const void *data, size_t size, uint64_t seed);
