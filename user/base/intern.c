#include "base/intern.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <string.h>

enum {
	FIRST_BLOCK_SIZE = 1024,
	MAX_BLOCK_SIZE = 256 * 1024
};

static const void *store(struct intern *set, const void *data, size_t size)
{
	size_t needed = (size + 8) & ~(size_t)7;
	if (needed > set->free_size) {
		size_t usual = MIN(set->bytes + FIRST_BLOCK_SIZE, MAX_BLOCK_SIZE);
		set->free_size = MAX(needed, usual);
		set->free_space = xmalloc(set->free_size);
		set->bytes += set->free_size;
		VEC_PUSH(&set->blocks, set->free_space);
	}
	char *copy = set->free_space;
	if (size)
		memcpy(copy, data, size);
	copy[size] = '\0';
	set->free_space += needed;
	set->free_size -= needed;
	return copy;
}

static uint32_t *probe(const struct intern *set, const void *data, size_t size, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		uint32_t *slot = &set->slots[i & (set->slot_count - 1)];
		if (!*slot)
			return slot;
		const struct intern_item *item = &set->items.items[*slot - 1];
		if (item->hash == hash && item->size == size &&
		    (!size || memcmp(item->data, data, size) == 0))
			return slot;
	}
}

static void grow(struct intern *set)
{
	free(set->slots);
	set->slot_count = set->slot_count ? set->slot_count * 2 : 32;
	set->slots = xcalloc(set->slot_count, sizeof(*set->slots));
	for (size_t id = 0; id < set->items.count; id++) {
		size_t at = set->items.items[id].hash & (set->slot_count - 1);
		while (set->slots[at])
			at = (at + 1) & (set->slot_count - 1);
		set->slots[at] = id + 1;
	}
}

static uint32_t add(struct intern *set, const void *data, size_t size, uint32_t hash)
{
	if (set->items.count * 2 >= set->slot_count)
		grow(set);
	uint32_t *slot = probe(set, data, size, hash);
	if (!*slot) {
		VEC_PUSH(&set->items, {store(set, data, size), size, hash});
		*slot = set->items.count;
	}
	return *slot - 1;
}

uint32_t intern_add(struct intern *set, const void *data, size_t size)
{
	return add(set, data, size, hash_bytes(data, size));
}

// A look-up goes from a slot to an item to its bytes. Each step is taken for all items before the
// next step.
void intern_add_batch(struct intern *set, struct intern_item *batch, size_t count,
		      uint32_t *ret_ids)
{
	if (!set->slots)
		grow(set);
	size_t mask = set->slot_count - 1;
	for (size_t i = 0; i < count; i++) {
		batch[i].hash = hash_bytes(batch[i].data, batch[i].size);
		__builtin_prefetch(&set->slots[batch[i].hash & mask]);
	}
	for (size_t i = 0; i < count; i++)
		for (size_t at = batch[i].hash & mask; set->slots[at]; at = (at + 1) & mask)
			__builtin_prefetch(&set->items.items[set->slots[at] - 1]);
	for (size_t i = 0; i < count; i++) {
		for (size_t at = batch[i].hash & mask; set->slots[at]; at = (at + 1) & mask) {
			const struct intern_item *item = &set->items.items[set->slots[at] - 1];
			if (item->hash != batch[i].hash)
				continue;
			__builtin_prefetch(item->data);
			__builtin_prefetch((const char *)item->data + item->size);
			break;
		}
	}
	for (size_t i = 0; i < count; i++)
		ret_ids[i] = add(set, batch[i].data, batch[i].size, batch[i].hash);
}

bool intern_find(const struct intern *set, const void *data, size_t size, uint32_t *id)
{
	uint32_t found = set->slots ? *probe(set, data, size, hash_bytes(data, size)) : 0;
	if (found)
		*id = found - 1;
	return found;
}

const char *intern_string(struct intern *set, const char *text)
{
	return intern_data(set, intern_add(set, text, strlen(text)));
}

void intern_clear(struct intern *set)
{
	VEC_FOREACH(block, &set->blocks)
		free(*block);
	free(set->blocks.items);
	free(set->items.items);
	free(set->slots);
	*set = (struct intern){0};
}
