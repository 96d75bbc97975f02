#include "profile/model/pause_index.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "profile/model/window.h"

// A profile holds each string once, so the pointers stand for the values.
static uint64_t process_of(struct pause_index *index, uint32_t labels)
{
	union map_value *known = map_insert(&index->processes, labels);
	if (!known->number) {
		const char *key[] = {profile_label(index->profile, labels, LABEL_HOST),
				     profile_label(index->profile, labels, LABEL_PID)};
		known->number = hash_bytes(key, sizeof(key)) | 1;
	}
	return known->number;
}

static int compare_pauses(const void *left, const void *right)
{
	const struct indexed_pause *a = left, *b = right;
	return COMPARE(a->process, b->process) ?: COMPARE(a->pause->start_ns, b->pause->start_ns);
}

struct pause_index pause_index_make(const struct profile *profile)
{
	struct pause_index index = {profile};
	VEC_FOREACH(pause, &profile->pauses)
		VEC_PUSH(&index.sorted, {process_of(&index, pause->labels), pause});
	VEC_SORT(&index.sorted, compare_pauses);
	return index;
}

void pause_index_clear(struct pause_index *index)
{
	VEC_FREE(&index->sorted);
	map_clear(&index->processes);
}

// Counts the pauses that belong to an earlier process, or that belong to this process and begin
// before the time.
static size_t count_before(const struct pause_index *index, uint64_t process, uint64_t time_ns)
{
	struct indexed_pause key = {process, &(struct pause){.start_ns = time_ns}};
	size_t low = 0, high = index->sorted.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_pauses(&index->sorted.items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct pause_range pause_index_find(struct pause_index *index, uint32_t labels, uint64_t from_ns,
				    uint64_t to_ns)
{
	if (!index->sorted.count || from_ns >= to_ns)
		return (struct pause_range){0};
	uint64_t process = process_of(index, labels);
	size_t first = count_before(index, process, from_ns);
	// The pauses of a process never overlap, so only the last earlier pause can reach into the
	// range.
	if (first && index->sorted.items[first - 1].process == process) {
		const struct pause *earlier = index->sorted.items[first - 1].pause;
		first -= earlier->duration_ns > from_ns - earlier->start_ns;
	}
	return (struct pause_range){index->sorted.items + first,
				    count_before(index, process, to_ns) - first};
}
