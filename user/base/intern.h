// Keeps a set of byte strings, each with a dense id in order of arrival; profiles and stores build
// on it. Items never move, are aligned to 8 bytes and are followed by a NUL, so they can be C
// strings, arrays or structs without padding. A zero-initialised set is empty, and one thread at a
// time may use it.
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct intern_item {
	const void *data;
	uint32_t size;
	uint32_t hash;
};

struct intern {
	VEC(struct intern_item) items; // by id
	uint32_t *slots;	       // id + 1, or 0
	size_t slot_count;
	VEC(char *) blocks;
	char *free_space;
	size_t free_size;
	size_t bytes; // held in blocks
};

// Returns the id of these bytes, which are copied if they are new.
uint32_t intern_add(struct intern *set, const void *data, size_t size);
// Adds a few dozen items at once, so that their cache misses overlap. It sets their hashes.
void intern_add_batch(struct intern *set, struct intern_item *batch, size_t count,
		      uint32_t *ret_ids);
bool intern_find(const struct intern *set, const void *data, size_t size, uint32_t *id);

static inline const void *intern_data(const struct intern *set, uint32_t id)
{
	return set->items.items[id].data;
}

static inline size_t intern_size(const struct intern *set, uint32_t id)
{
	return set->items.items[id].size;
}

static inline size_t intern_count(const struct intern *set)
{
	return set->items.count;
}

// Returns the bytes that the set holds.
static inline size_t intern_memory(const struct intern *set)
{
	return set->bytes + set->items.capacity * sizeof(struct intern_item) +
	       set->slot_count * sizeof(*set->slots);
}

// Returns the set's own copy of a C string.
const char *intern_string(struct intern *set, const char *text);

// Frees everything and leaves the set empty.
void intern_clear(struct intern *set);
#define cleanup_intern_clear intern_clear
