#include "capture/held_mappings.h"

#include "base/hash.h"

#include <string.h>
#include <unistd.h>

static uint64_t key_of(const struct message_header *process)
{
	return hash_seeded(&process->pid, sizeof(process->pid), process->image);
}

static uint64_t end_of(const struct held_mapping *range)
{
	return range->start + range->sample.weight;
}

// Returns the index of the first range that ends after the address.
static size_t find_after(const struct held_mappings *mappings, uint64_t process, uint64_t address)
{
	size_t low = 0, high = mappings->ranges.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct held_mapping *range = &mappings->ranges.items[middle];
		if (range->process != process ? range->process < process : end_of(range) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void insert(struct held_mappings *mappings, struct held_mapping range)
{
	if (mappings->ranges.count == MAX_HELD_MAPPINGS) {
		mappings->refused++;
		return;
	}
	size_t at = find_after(mappings, range.process, range.start);
	VEC_RESERVE(&mappings->ranges, 1);
	struct held_mapping *place = &mappings->ranges.items[at];
	memmove(place + 1, place, (mappings->ranges.count++ - at) * sizeof(*place));
	*place = range;
}

void held_mappings_remove(struct held_mappings *mappings, const struct message_header *process,
			  uint64_t start, uint64_t size)
{
	uint64_t page = sysconf(_SC_PAGESIZE), key = key_of(process);
	uint64_t end = (start + size + page - 1) / page * page;
	// The kernel refuses to unmap such a range.
	if (start % page || end <= start)
		return;
	struct held_mapping *ranges = mappings->ranges.items;
	size_t first = find_after(mappings, key, start), after = first;
	while (after < mappings->ranges.count && ranges[after].process == key &&
	       ranges[after].start < end)
		after++;
	if (after == first)
		return;
	struct held_mapping head = ranges[first], tail = ranges[after - 1];
	memmove(ranges + first, ranges + after, (mappings->ranges.count - after) * sizeof(*ranges));
	mappings->ranges.count -= after - first;
	if (head.start < start) {
		head.sample.weight = start - head.start;
		insert(mappings, head);
	}
	if (end_of(&tail) > end) {
		tail.sample.weight = end_of(&tail) - end;
		tail.start = end;
		insert(mappings, tail);
	}
}

void held_mappings_add(struct held_mappings *mappings, const struct message_header *process,
		       uint64_t start, const struct sample *sample)
{
	held_mappings_remove(mappings, process, start, sample->weight);
	insert(mappings, (struct held_mapping){key_of(process), start, *sample});
}
