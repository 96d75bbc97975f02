// Provides the one hash function that all modules use, XXH3. Any thread may call it.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Its values are the same in every release, so stores may keep them.
uint64_t hash_bytes(const void *data, size_t size);
// Makes a key of the data and a number, which may be an id or an earlier hash.
uint64_t hash_seeded(const void *data, size_t size, uint64_t seed);
// This is XXH3 with the seed as it is, for values that are stored or sent. Do not use it with short
// data and small seeds, where a change in one can cancel a change in the other.
uint64_t hash_stable(const void *data, size_t size, uint64_t seed);
