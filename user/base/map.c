#include "base/map.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

static size_t home_slot(const struct map *map, uint64_t key)
{
	key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
	return (key ^ key >> 32) & (map->capacity - 1);
}

// Returns the slot that holds the key, or the free one where it belongs.
static size_t probe(const struct map *map, uint64_t key)
{
	size_t slot = home_slot(map, key);
	while (map->used[slot] && map->entries[slot].key != key)
		slot = (slot + 1) & (map->capacity - 1);
	return slot;
}

static void place(struct map *map, size_t slot, struct map_entry entry)
{
	map->entries[slot] = entry;
	map->used[slot] = true;
	map->count++;
}

static void grow(struct map *map)
{
	struct map grown = {.capacity = map->capacity ? map->capacity * 2 : 16};
	grown.entries = xcalloc(grown.capacity, sizeof(*grown.entries));
	grown.used = xcalloc(grown.capacity, sizeof(*grown.used));
	MAP_FOREACH(entry, map)
		place(&grown, probe(&grown, entry->key), *entry);
	map_clear(map);
	*map = grown;
}

union map_value *map_find(const struct map *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	size_t slot = probe(map, key);
	return map->used[slot] ? &map->entries[slot].value : NULL;
}

void map_prefetch(const struct map *map, uint64_t key)
{
	if (!map->capacity)
		return;
	size_t slot = home_slot(map, key);
	__builtin_prefetch(&map->used[slot]);
	__builtin_prefetch(&map->entries[slot]);
}

union map_value *map_insert(struct map *map, uint64_t key)
{
	if (map->count * 4 >= map->capacity * 3)
		grow(map);
	size_t slot = probe(map, key);
	if (!map->used[slot])
		place(map, slot, (struct map_entry){.key = key});
	return &map->entries[slot].value;
}

bool map_remove(struct map *map, uint64_t key)
{
	if (!map_find(map, key))
		return false;
	// Close the gap with each later entry of the run whose probe passes over it.
	size_t mask = map->capacity - 1;
	size_t gap = probe(map, key);
	for (size_t slot = (gap + 1) & mask; map->used[slot]; slot = (slot + 1) & mask) {
		size_t home = home_slot(map, map->entries[slot].key);
		if (((slot - home) & mask) >= ((slot - gap) & mask)) {
			map->entries[gap] = map->entries[slot];
			gap = slot;
		}
	}
	map->used[gap] = false;
	map->count--;
	return true;
}

struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
	for (size_t slot = previous ? previous - map->entries + 1 : 0; slot < map->capacity; slot++)
		if (map->used[slot])
			return &map->entries[slot];
	return NULL;
}

void map_reset(struct map *map)
{
	if (map->count)
		memset(map->used, 0, map->capacity * sizeof(*map->used));
	map->count = 0;
}

void map_clear(struct map *map)
{
	free(map->entries);
	free(map->used);
	*map = (struct map){0};
}
