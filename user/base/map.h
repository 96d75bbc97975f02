// Provides a hash map from any 64-bit key to a 64-bit value or a pointer, for all modules. A
// zero-initialised map is empty, and one thread at a time may use it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

union map_value {
	uint64_t number;
	void *pointer;
};

struct map_entry {
	uint64_t key;
	union map_value value;
};

struct map {
	struct map_entry *entries;
	bool *used;
	size_t capacity; // 0 or a power of two
	size_t count;
};

// A returned value stays in place until the next map_insert or map_remove.
union map_value *map_find(const struct map *map, uint64_t key);
// Finds the key, or adds it with a zero value.
union map_value *map_insert(struct map *map, uint64_t key);
bool map_remove(struct map *map, uint64_t key);

// Starts to fetch the key's slot from memory, for a find or an insert soon after.
void map_prefetch(const struct map *map, uint64_t key);

// Returns the pointer stored under `key`, or NULL.
static inline void *map_get(const struct map *map, uint64_t key)
{
	union map_value *value = map_find(map, key);
	return value ? value->pointer : NULL;
}

// Returns the entry after `previous`, or the first entry if that is NULL, in no set order. Returns
// NULL at the end. Do not insert or remove in between.
struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
#define MAP_FOREACH(entry, map) \
	for (struct map_entry *entry = map_next(map, NULL); entry; (entry) = map_next(map, entry))

// Removes every entry, and keeps the room.
void map_reset(struct map *map);
// Frees the table, but not what its values point to, and leaves it empty.
void map_clear(struct map *map);
#define cleanup_map_clear map_clear
