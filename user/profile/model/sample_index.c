#include "profile/model/sample_index.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "profile/model/profile.h"

uint32_t sample_index_hash(const struct sample *sample)
{
	uint64_t key[] = {sample->time_ns, (uint64_t)sample->stack << 32 | sample->event,
			  (uint64_t)sample->context << 32 | sample->labels};
	return hash_bytes(key, sizeof(key));
}

static bool merges_with(const struct sample *a, const struct sample *b)
{
	return a->time_ns == b->time_ns && a->event == b->event && a->stack == b->stack &&
	       a->labels == b->labels && a->context == b->context;
}

// Returns the first slot from `at` on that is free or has this hash.
static size_t probe(const struct sample_index *index, size_t at, uint32_t hash)
{
	for (;; at++) {
		at &= index->capacity - 1;
		if (!index->slots[at].place || index->slots[at].hash == hash)
			return at;
	}
}

static void grow(struct sample_index *index)
{
	size_t capacity = index->capacity ? 2 * index->capacity : 32;
	struct sample_slot *slots = xcalloc(capacity, sizeof(*slots));
	for (size_t i = 0; i < index->capacity; i++) {
		if (!index->slots[i].place)
			continue;
		size_t at = index->slots[i].hash & (capacity - 1);
		while (slots[at].place)
			at = (at + 1) & (capacity - 1);
		slots[at] = index->slots[i];
	}
	free(index->slots);
	index->slots = slots;
	index->capacity = capacity;
}

void sample_index_prefetch(const struct sample_index *index, const struct sample *samples,
			   const uint32_t *hashes, size_t hash_count)
{
	if (!index->capacity)
		return;
	for (size_t i = 0; i < hash_count; i++)
		__builtin_prefetch(&index->slots[hashes[i] & (index->capacity - 1)]);
	for (size_t i = 0; i < hash_count; i++) {
		uint32_t place = index->slots[probe(index, hashes[i], hashes[i])].place;
		if (!place)
			continue;
		// A sample may lie across two cache lines.
		__builtin_prefetch(&samples[place - 1]);
		__builtin_prefetch(&samples[place - 1].context);
	}
}

size_t sample_index_add(struct sample_index *index, const struct sample *samples, size_t count,
			const struct sample *wanted, uint32_t hash)
{
	if (2 * index->count >= index->capacity)
		grow(index);
	size_t at = probe(index, hash, hash);
	for (uint32_t place; (place = index->slots[at].place); at = probe(index, at + 1, hash))
		if (place <= count && merges_with(&samples[place - 1], wanted))
			return place - 1;
	index->slots[at] = (struct sample_slot){hash, count + 1};
	index->count++;
	return count;
}

void sample_index_clear(struct sample_index *index)
{
	free(index->slots);
	*index = (struct sample_index){0};
}
