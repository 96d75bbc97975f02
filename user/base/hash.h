// Provides the one hash function that all modules use, XXH3. Its values are stable, so stores may
// keep them. Any thread may call it.
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *data, size_t size);
// To chain hashes, pass the earlier hash as the seed.
uint64_t hash_seeded(const void *data, size_t size, uint64_t seed);
